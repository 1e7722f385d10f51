// The order in which ONNX Runtime visits the nodes of a graph.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/graph/editable_graph.hpp"

namespace onnxscope::optimizer {

/// Each live op's turn, by Op::index. The runtime searches depth first, from the last op that nothing reads, and it
/// follows the input with the latest producer first.
std::vector<uint32_t> visiting_order(const EditableGraph& graph);

}  // namespace onnxscope::optimizer
