#include "lib/graph/cleanup.hpp"

#include <algorithm>

namespace onnxscope {
namespace {

bool is_dead(const EditableGraph& graph, const Op& op) {
  return std::ranges::none_of(op.outputs, [&](const Tensor* output) { return graph.is_used(output); });
}

bool has_fixed_name(const EditableGraph& graph, const Tensor* tensor, const Subgraph* home, FixedNames fixed) {
  if (graph.is_output(tensor)) return true;
  const auto is_capture = [&](const Use& use) { return use.op->subgraph != home; };
  return fixed == FixedNames::OutputsAndCaptures && std::ranges::any_of(graph.uses(tensor), is_capture);
}

}  // namespace

bool can_remove_no_op(const EditableGraph& graph, const Op& op, const Tensor* input, FixedNames fixed) {
  if (!has_fixed_name(graph, op.output(0), op.subgraph, fixed)) return true;
  const Op* producer = graph.producer(input);
  return producer != nullptr && producer->owner() == op.owner() && !has_fixed_name(graph, input, op.subgraph, fixed);
}

bool remove_no_op(EditableGraph& graph, Op& op, const Tensor* input, FixedNames fixed) {
  if (!can_remove_no_op(graph, op, input, fixed)) return false;
  if (has_fixed_name(graph, op.output(0), op.subgraph, fixed)) graph.take_name(input, op.output(0));
  graph.bypass(op, {input});
  return true;
}

void remove_if_unused(EditableGraph& graph, const Tensor* tensor, const OpFilter& can_remove) {
  for (std::vector pending = {tensor}; !pending.empty();) {
    Op* op = graph.producer(pending.back());
    pending.pop_back();
    if (op == nullptr || !is_dead(graph, *op) || !can_remove(*op)) continue;
    pending.insert(pending.end(), op->inputs.begin(), op->inputs.end());
    if (op->node->has_subgraphs()) std::ranges::copy(graph.captures(*op), std::back_inserter(pending));
    graph.remove_with_subgraphs(*op);
  }
}

std::vector<const Op*> remove_dead_code(EditableGraph& graph) {
  std::vector<const Op*> removed;
  for (Op& op : graph.ops() | std::views::reverse) {
    if (!op.is_live() || !is_dead(graph, op)) continue;
    graph.remove_with_subgraphs(op);
    removed.push_back(&op);
  }
  std::ranges::reverse(removed);
  return removed;
}

}  // namespace onnxscope
