// ONNX Runtime's oneDNN provider.
#pragma once

#include "lib/check/data_table.hpp"
#include "lib/check/target.hpp"

namespace onnxscope::dnnl {

/// What its kernels refuse.
const DataTable& limits();
Runtime runtime();

}  // namespace onnxscope::dnnl
