#include "lib/check/partition.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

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

bool is_on_target(Status status) {
  return status == Status::Supported || status == Status::Uncertain;
}

}  // namespace

Partitions find_partitions(const std::vector<NodePlacement>& nodes) {
  // A node's stage is the number of times that the longest path to it has entered the target.
  std::vector<size_t> stages(nodes.size());
  std::unordered_map<const Tensor*, size_t> producers;  // folded nodes pass their input's producer on
  Groups groups(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    const auto& [step, status] = nodes[i];
    std::vector<size_t> sources;
    for (const auto* tensors : {&step->inputs, &step->captures}) {
      for (const Tensor* tensor : *tensors) {
        if (const auto found = producers.find(tensor); found != producers.end()) sources.push_back(found->second);
      }
    }
    if (status == Status::Folded) {
      if (!sources.empty() && !step->is_plumbing()) producers.emplace(step->output(0), sources.front());
      continue;
    }
    stages[i] = is_on_target(status) ? 1 : 0;
    for (const size_t source : sources) {
      const bool enters = is_on_target(status) && !is_on_target(nodes[source].status);
      stages[i] = std::max(stages[i], stages[source] + (enters ? 1 : 0));
    }
    for (const size_t source : sources) {
      if (is_on_target(status) && is_on_target(nodes[source].status) && stages[source] == stages[i])
        groups.join(i, source);
    }
    for (const Tensor* output : step->outputs) {
      if (output != nullptr) producers.emplace(output, i);
    }
  }
  Partitions partitions;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (is_on_target(nodes[i].status) && groups.leader(i) == i) ++partitions.count;
    partitions.in_series = std::max(partitions.in_series, stages[i]);
  }
  return partitions;
}

}  // namespace onnxscope
