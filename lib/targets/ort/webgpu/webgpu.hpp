// ONNX Runtime's native WebGPU provider.
#pragma once

#include "lib/check/data_table.hpp"
#include "lib/check/target.hpp"

namespace onnxscope::webgpu {

const DataTable& table();
/// The forms that it leaves to the CPU although a kernel matches.
const DataTable& vetoes();
/// What its kernels refuse.
const DataTable& limits();
Runtime runtime();

}  // namespace onnxscope::webgpu
