// ONNX Runtime's DirectML provider.
#pragma once

#include "lib/check/data_table.hpp"
#include "lib/check/target.hpp"

namespace onnxscope::dml {

const DataTable& table();
Runtime runtime();

}  // namespace onnxscope::dml
