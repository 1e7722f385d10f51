// Whether a model's weights are all there, which its analysis does not need but its users do.
#pragma once

#include <string>
#include <vector>

#include "lib/model/graph.hpp"

namespace onnxscope {

/// A sentence for each data file that is absent, too short or a Git LFS pointer, and one for tensors without data.
std::vector<std::string> missing_weights(const Model& model);

}  // namespace onnxscope
