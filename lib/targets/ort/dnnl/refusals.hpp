// The cases that the table's `refused_when` names.
#pragma once

#include "lib/check/restriction.hpp"

namespace onnxscope::dnnl {

/// Each test says whether the node is clear of the case. Those that start with "GPU" are tried on a GPU only.
std::span<const Restriction> refusals();

}  // namespace onnxscope::dnnl
