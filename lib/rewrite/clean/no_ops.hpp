#pragma once

#include "lib/graph/node_view.hpp"

namespace onnxscope::rewrite {

/// The input that the node's first output equals at every size, or null.
const Tensor* copied_input(const NodeView& node);

}  // namespace onnxscope::rewrite
