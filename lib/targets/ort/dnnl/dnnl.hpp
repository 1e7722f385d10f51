// ONNX Runtime's oneDNN provider.
#pragma once

#include "lib/check/target.hpp"

namespace onnxscope::dnnl {

Runtime runtime();

}  // namespace onnxscope::dnnl
