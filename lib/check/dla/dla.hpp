// NVIDIA's Deep Learning Accelerator, through TensorRT. docs/dla.md lists the rules and their sources.
#pragma once

#include "lib/check/placement.hpp"

namespace onnxscope::dla {

Placement place(const Analysis& analysis, const TargetOptions& options);

}  // namespace onnxscope::dla
