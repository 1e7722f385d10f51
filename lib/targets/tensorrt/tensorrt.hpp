// TensorRT on a GPU, as far as its ONNX parser decides.
#pragma once

#include "lib/check/target.hpp"

namespace onnxscope::tensorrt {

Runtime runtime();

}  // namespace onnxscope::tensorrt
