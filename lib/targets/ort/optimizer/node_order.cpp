#include "lib/targets/ort/optimizer/node_order.hpp"

#include <algorithm>

namespace onnxscope::optimizer {

std::vector<uint32_t> visiting_order(const EditableGraph& graph) {
  struct Visit {
    const Op* op = nullptr;
    bool has_visited_inputs = false;
  };
  std::vector<Visit> stack;
  for (const Op& op : graph.live_ops()) {
    const auto is_read = [&](const Tensor* output) { return graph.use_count(output) > 0; };
    if (std::ranges::none_of(op.outputs, is_read)) stack.push_back({&op});
  }
  std::vector<uint32_t> turns(graph.ops().size());
  std::vector<bool> is_entered(turns.size());
  for (uint32_t turn = 0; !stack.empty();) {
    const auto [op, has_visited_inputs] = stack.back();
    stack.pop_back();
    if (has_visited_inputs) turns[op->index] = turn++;
    if (is_entered[op->index]) continue;
    is_entered[op->index] = true;
    stack.push_back({op, true});
    const auto first_input = std::ssize(stack);
    for (const Tensor* input : op->inputs) {
      const Op* producer = graph.producer(input);
      if (producer != nullptr && !is_entered[producer->index]) stack.push_back({producer});
    }
    std::ranges::sort(stack.begin() + first_input, stack.end(), {}, [](const Visit& visit) { return visit.op->index; });
  }
  return turns;
}

}  // namespace onnxscope::optimizer
