// Runs the work of several models on all cores.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "apps/analyzed_model.hpp"

namespace onnxscope {

/// Opens each model and calls `work` with its position, from any thread. Diagnostics come out in the order of the
/// models. Of several, one that cannot be read is reported and the others go on; then the result is false.
bool for_each_model(std::span<const std::string> paths, const ShapeOptions& shapes, Console& console,
                    const std::function<void(size_t, const AnalyzedModel&)>& work);

}  // namespace onnxscope
