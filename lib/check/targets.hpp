// The runtimes that a model can be checked against.
#pragma once

#include <string_view>

#include "lib/check/placement.hpp"

namespace onnxscope {

/// Throws InputError for an unknown target or option.
Placement check(const Analysis& analysis, std::string_view target, const TargetOptions& options);

}  // namespace onnxscope
