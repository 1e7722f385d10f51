#pragma once

#include <vector>

#include "lib/model/graph.hpp"

namespace onnxscope {

/// Puts each node after those whose outputs it reads, and otherwise keeps the order. Throws InputError on a cycle.
void sort_for_execution(std::vector<Node>& nodes);

}  // namespace onnxscope
