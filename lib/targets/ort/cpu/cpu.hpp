// ONNX Runtime's CPU provider, which is also what every other one falls back on.
#pragma once

#include "lib/check/target.hpp"
#include "lib/targets/ort/kernels.hpp"

namespace onnxscope::ort {

const DataTable& cpu_table();
Kernels cpu_kernels(Version version);

Runtime runtime();

}  // namespace onnxscope::ort
