#include "lib/check/partition.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace onnxscope {
namespace {

class DisjointSets {
 public:
  explicit DisjointSets(size_t size) : leaders_(size) { std::iota(leaders_.begin(), leaders_.end(), 0); }

  size_t leader(size_t member) {
    while (leaders_[member] != member) member = leaders_[member] = leaders_[leaders_[member]];
    return member;
  }

  void join(size_t a, size_t b) { leaders_[leader(a)] = leader(b); }

 private:
  std::vector<size_t> leaders_;
};

/// No path leads from one group to another of the same stage, so they can run together.
void join_siblings(const CheckContext& context, const std::vector<size_t>& stages, DisjointSets& groups) {
  std::map<std::pair<const Tensor*, size_t>, size_t> first_readers;
  for (const Op& op : context.graph.live_ops()) {
    if (!context.is_on_target(op)) continue;
    for (const Tensor* input : op.inputs) {
      if (context.graph.use_count(input) < 2 || context.graph.is_constant(input)) continue;
      groups.join(op.index, first_readers.try_emplace({input, stages[op.index]}, op.index).first->second);
    }
  }
}

void number_partitions(const CheckContext& context, DisjointSets& groups, Partitions& partitions) {
  partitions.numbers.resize(context.graph.ops().size());
  std::vector<std::optional<size_t>> by_leader(partitions.numbers.size());
  for (const Op& op : context.graph.live_ops()) {
    if (!context.is_on_target(op)) continue;
    std::optional<size_t>& number = by_leader[groups.leader(op.index)];
    if (!number) number = partitions.count++;
    partitions.numbers[op.index] = number;
  }
}

}  // namespace

Partitions find_partitions(const CheckContext& context, const Partitioning& rules) {
  const EditableGraph& graph = context.graph;
  // An op's stage is the greatest number of times that a path to it has entered the target.
  std::vector<size_t> stages(graph.ops().size());
  DisjointSets groups(stages.size());
  Partitions partitions;
  std::vector<const Op*> neighbours;
  for (const Op& op : graph.live_ops()) {
    const bool on_target = context.is_on_target(op);
    size_t& stage = stages[op.index] = on_target ? 1 : 0;
    neighbours.clear();
    const auto follow = [&](const Op* source, bool can_join) {
      if (source == nullptr || context.status(*source) == Status::Host) return;
      const bool stays = on_target && context.is_on_target(*source) && can_join;
      stage = std::max(stage, stages[source->index] + (on_target && !stays ? 1 : 0));
      if (stays) neighbours.push_back(source);
    };
    const auto follow_input = [&](const Tensor* input) {
      if (input != nullptr) follow(graph.producer(input), rules.joins == nullptr || rules.joins(*input, op));
    };
    if (!op.is_unanalyzed()) {
      std::ranges::for_each(op.inputs, follow_input);
      if (op.node->has_subgraphs()) std::ranges::for_each(graph.captures(op), follow_input);
    }
    follow(op.owner(), true);
    for (const Op* source : neighbours) {
      if (stages[source->index] == stage) groups.join(op.index, source->index);
    }
  }
  if (rules.siblings_share) join_siblings(context, stages, groups);
  number_partitions(context, groups, partitions);
  return partitions;
}

std::vector<Crossing> find_crossings(const CheckContext& context) {
  const EditableGraph& graph = context.graph;
  std::vector<Crossing> crossings;
  std::vector<bool> listed(graph.tensor_count());
  for (const Op& op : graph.live_ops()) {
    if (op.is_unanalyzed() || context.status(op) == Status::Rejected) continue;
    for (size_t slot = 0; slot < op.inputs.size(); ++slot) {
      const Tensor* input = op.inputs[slot];
      const Op* source = graph.producer(input);
      if (source == nullptr || context.status(*source) == Status::Rejected || listed[input->index]) continue;
      const size_t position = std::ranges::find(source->outputs, input) - source->outputs.begin();
      const bool is_made_on_target =
          context.is_on_target(*source) && !context.host_tensors[source->index].has_output(position);
      const bool is_read_on_target = context.is_on_target(op) && !context.host_tensors[op.index].has_input(slot);
      if (is_made_on_target == is_read_on_target) continue;
      listed[input->index] = true;
      crossings.push_back({.tensor = input, .leaves_target = is_made_on_target});
    }
  }
  return crossings;
}

}  // namespace onnxscope
