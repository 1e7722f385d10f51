// ONNX Runtime's CUDA provider.
#pragma once

#include "lib/check/data_table.hpp"
#include "lib/check/target.hpp"

namespace onnxscope::cuda {

const DataTable& table();
/// What older releases lack.
const DataTable& later_kernels();
/// What its kernels refuse.
const DataTable& limits();
Runtime runtime();

}  // namespace onnxscope::cuda
