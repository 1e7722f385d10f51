// NVIDIA's Deep Learning Accelerator, through TensorRT. docs/dla.md lists the rules and their sources.
#pragma once

#include "lib/check/target.hpp"

namespace onnxscope::dla {

Runtime runtime();

}  // namespace onnxscope::dla
