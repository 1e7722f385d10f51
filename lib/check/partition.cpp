#include "lib/check/partition.hpp"

#include <algorithm>
#include <numeric>

namespace onnxscope {
namespace {

class Groups {
 public:
  explicit Groups(size_t size) : leaders_(size) { std::iota(leaders_.begin(), leaders_.end(), 0); }

  size_t leader(size_t member) {
    while (leaders_[member] != member) member = leaders_[member] = leaders_[leaders_[member]];
    return member;
  }

  void join(size_t a, size_t b) { leaders_[leader(a)] = leader(b); }

 private:
  std::vector<size_t> leaders_;
};

bool is_in_host_memory(const Op& op, uint32_t host_mask, size_t index) {
  return !is_on_target(op.status) || has_bit(host_mask, index);
}

size_t number_partitions(RuntimeGraph& graph, Groups& groups) {
  std::vector<std::optional<size_t>> numbers(graph.ops().size());
  size_t count = 0;
  for (Op& op : graph.ops()) {
    op.partition.reset();
    if (op.is_removed() || !is_on_target(op.status)) continue;
    std::optional<size_t>& number = numbers[groups.leader(op.index)];
    if (!number) number = count++;
    op.partition = number;
  }
  return count;
}

}  // namespace

Partitions find_partitions(RuntimeGraph& graph, Joins joins) {
  // An op's stage is the number of times that the longest path to it has entered the target.
  std::vector<size_t> stages(graph.ops().size());
  Groups groups(stages.size());
  Partitions partitions;
  std::vector<const Op*> neighbours;
  for (const Op& op : graph.remaining()) {
    const bool on_target = is_on_target(op.status);
    size_t& stage = stages[op.index] = on_target ? 1 : 0;
    neighbours.clear();
    const auto follow = [&](const Op* source, bool can_join) {
      if (source == nullptr || source->status == Status::Host) return;
      const bool stays = on_target && is_on_target(source->status) && can_join;
      stage = std::max(stage, stages[source->index] + (on_target && !stays ? 1 : 0));
      if (stays) neighbours.push_back(source);
    };
    op.for_each_read(
        [&](const Tensor* input) { follow(graph.producer(input), joins == nullptr || joins(*input, op)); });
    follow(op.owner(), true);
    for (const Op* source : neighbours) {
      if (stages[source->index] == stage) groups.join(op.index, source->index);
    }
    partitions.in_series = std::max(partitions.in_series, stage);
  }
  partitions.count = number_partitions(graph, groups);
  return partitions;
}

std::vector<const Tensor*> crossing_tensors(RuntimeGraph& graph) {
  std::vector<const Tensor*> crossing;
  std::vector<bool> listed(graph.analysis().tensors->size());
  for (const Op& op : graph.remaining()) {
    for (size_t slot = 0; slot < op.inputs.size() && op.status != Status::Rejected; ++slot) {
      const Tensor* input = op.inputs[slot];
      const Op* source = graph.producer(input);
      if (source == nullptr || source->status == Status::Rejected || listed[input->index]) continue;
      const size_t position = std::ranges::find(source->outputs, input) - source->outputs.begin();
      if (is_in_host_memory(*source, source->host_outputs, position) == is_in_host_memory(op, op.host_inputs, slot)) {
        continue;
      }
      listed[input->index] = true;
      crossing.push_back(input);
    }
  }
  return crossing;
}

}  // namespace onnxscope
