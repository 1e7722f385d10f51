// Groups of nodes that graph fusion cannot compile, because nothing uses their results.
#include <algorithm>

#include "lib/check/partition.hpp"
#include "lib/targets/ort/dml/checks.hpp"
#include "lib/targets/ort/dml/rules.hpp"

namespace onnxscope::dml {
namespace {

/// Graph fusion happens when the model loads, so it sees the file's shapes and not the ones that the user gave.
bool has_static_inputs(const Model& model) {
  const auto is_fixed = [](const DeclaredDim& dim) { return dim.size.has_value(); };
  const auto is_static = [&](const Declaration& input) {
    return input.type.shape && std::ranges::all_of(*input.type.shape, is_fixed);
  };
  return std::ranges::all_of(model.graph.inputs, is_static);
}

bool is_fused(const Op& op) {
  const auto is_static = [](const Tensor* output) {
    return output == nullptr || (output->value.shape && output->value.shape->sizes());
  };
  return op.owner() == nullptr && !op.is_any_of({"If", "Shape", "Size"}) && std::ranges::all_of(op.outputs, is_static);
}

}  // namespace

void reject_dead_groups(CheckContext& context) {
  const EditableGraph& graph = context.graph;
  const auto is_dead = [&](const Op& op) {
    return std::ranges::none_of(op.outputs, [&](const Tensor* output) { return graph.is_used(output); });
  };
  auto ops = graph.live_ops();
  if (std::ranges::none_of(ops, is_dead)) return;
  if (graph.analysis().has_given_sizes && !has_static_inputs(graph.model())) return;

  const Partitions partitions = find_partitions(context);
  std::vector<bool> compiles(partitions.count);
  for (const Op& op : ops) {
    const std::optional<size_t>& group = partitions.numbers[op.index];
    if (!group) continue;
    const auto leaves_group = [&](const Tensor* output) {
      const auto is_outside = [&](const Use& use) { return partitions.numbers[use.op->index] != group; };
      return graph.is_output(output) || std::ranges::any_of(graph.uses(output), is_outside);
    };
    if (!is_fused(op) || std::ranges::any_of(op.outputs, leaves_group)) compiles[*group] = true;
  }
  for (const Op& op : ops) {
    const std::optional<size_t>& group = partitions.numbers[op.index];
    if (!group || compiles[*group] || !is_dead(op)) continue;
    context.diagnostics.report(op, kDeadNode, Status::Rejected, "nothing uses its result or that of a node before it",
                               "Exception during initialization: 80070057 The parameter is incorrect");
  }
}

}  // namespace onnxscope::dml
