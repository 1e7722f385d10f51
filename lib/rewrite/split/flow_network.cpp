#include "lib/rewrite/split/flow_network.hpp"

#include <algorithm>
#include <cstdint>

namespace onnxscope::rewrite {
namespace {

constexpr size_t kNoEdge = SIZE_MAX;

}  // namespace

size_t FlowNetwork::add_vertex() {
  edges_from_.emplace_back();
  return edges_from_.size() - 1;
}

void FlowNetwork::connect(size_t from, size_t to, double capacity) {
  edges_from_[from].push_back(edges_.size());
  edges_.push_back({to, capacity});
  edges_from_[to].push_back(edges_.size());
  edges_.push_back({from, 0});
}

std::vector<size_t> FlowNetwork::edges_toward_sink() const {
  std::vector<size_t> first_edges(edges_from_.size(), kNoEdge);
  std::vector<size_t> reached = {kSink};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const size_t reverse : edges_from_[reached[next]]) {
      const size_t from = edges_[reverse].to;
      if (from == kSink || first_edges[from] != kNoEdge || edges_[reverse ^ 1U].room <= 0) continue;
      first_edges[from] = reverse ^ 1U;
      reached.push_back(from);
    }
  }
  return first_edges;
}

std::vector<bool> FlowNetwork::minimum_cut() {
  std::vector<size_t> path = edges_toward_sink();
  for (; path[kSource] != kNoEdge; path = edges_toward_sink()) {
    double flow = kUnlimited;
    for (size_t at = kSource; at != kSink; at = edges_[path[at]].to) flow = std::min(flow, edges_[path[at]].room);
    for (size_t at = kSource; at != kSink; at = edges_[path[at]].to) {
      edges_[path[at]].room -= flow;
      edges_[path[at] ^ 1U].room += flow;
    }
  }
  std::vector<bool> is_with_source(path.size());
  for (size_t vertex = 0; vertex < path.size(); ++vertex)
    is_with_source[vertex] = vertex != kSink && path[vertex] == kNoEdge;
  return is_with_source;
}

}  // namespace onnxscope::rewrite
