// ONNX Runtime's CPU provider, which is also what every other one falls back on.
#pragma once

#include "lib/check/target.hpp"
#include "lib/targets/ort/kernels.hpp"

namespace onnxscope::ort {

const DataTable& cpu_table();
/// The types of that table that older releases lack. scripts/runtimes/later_kernels.py writes it.
const DataTable& later_kernels();
/// What its kernels refuse.
const DataTable& cpu_limits();
const DataTable& cpu_release_limits();
void check_cpu_limits(const Inspection& node, Version version);
Kernels cpu_kernels(Version version);

Runtime runtime();

}  // namespace onnxscope::ort
