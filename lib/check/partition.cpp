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

/// For each node, the nodes whose results it reads. A folded node stands for what feeds it.
std::vector<std::vector<size_t>> sources_of(const std::vector<NodePlacement>& nodes) {
  std::vector<std::vector<size_t>> sources(nodes.size());
  std::unordered_map<const Tensor*, size_t> producers;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const auto& [step, status] = nodes[i];
    for (const Tensor* tensor : step->reads()) {
      if (const auto found = producers.find(tensor); found != producers.end()) sources[i].push_back(found->second);
    }
    const bool folded = status == Status::Folded;
    if (folded && (sources[i].empty() || step->is_plumbing())) continue;
    for (const Tensor* output : step->outputs) producers.emplace(output, folded ? sources[i].front() : i);
  }
  return sources;
}

}  // namespace

Partitions find_partitions(const std::vector<NodePlacement>& nodes) {
  const auto on_target = [&](size_t node) { return is_on_target(nodes[node].status); };
  const auto sources = sources_of(nodes);
  // A node's stage is the number of times that the longest path to it has entered the target.
  std::vector<size_t> stages(nodes.size());
  Groups groups(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    stages[i] = on_target(i) ? 1 : 0;
    for (const size_t source : sources[i]) {
      stages[i] = std::max(stages[i], stages[source] + (on_target(i) && !on_target(source) ? 1 : 0));
    }
    for (const size_t source : sources[i]) {
      if (on_target(i) && on_target(source) && stages[source] == stages[i]) groups.join(i, source);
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
