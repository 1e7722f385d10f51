// TensorRT merges adjacent reshapes and transposes into one layer, and erases that if it changes nothing.
#pragma once

#include <vector>

#include "lib/targets/dla/layer.hpp"

namespace onnxscope::dla {

/// The shuffles that are merged with `op`, starting with it. Empty if it is none, or continues an earlier one.
std::vector<Op*> shuffle_chain(Op& op, const CheckContext& context);

bool is_erased(const std::vector<Op*>& chain, const EditableGraph& graph);

}  // namespace onnxscope::dla
