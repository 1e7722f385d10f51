// ONNX Runtime's OpenVINO provider.
#pragma once

#include "lib/check/target.hpp"

namespace onnxscope::openvino {

Runtime runtime();

}  // namespace onnxscope::openvino
