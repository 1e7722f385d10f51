#include "lib/model/node_order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <queue>
#include <ranges>
#include <span>
#include <unordered_map>

#include "lib/support/error.hpp"

namespace onnxscope {
namespace {

/// For each node, the positions of the nodes that it waits for.
using Dependencies = std::vector<std::vector<size_t>>;

Dependencies dependencies_of(const std::vector<Node>& nodes) {
  std::unordered_map<TensorId, size_t> producer;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const TensorId output : nodes[i].outputs) {
      if (output != kNoTensor) producer.emplace(output, i);
    }
  }
  Dependencies needs(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    using Tensors = std::span<const TensorId>;
    for (const Tensors tensors : {Tensors(nodes[i].inputs), Tensors(nodes[i].captures)}) {
      for (const TensorId tensor : tensors) {
        if (const auto found = producer.find(tensor); found != producer.end()) needs[i].push_back(found->second);
      }
    }
  }
  return needs;
}

/// Outputs are numbered in file order, after everything else that a graph can read.
bool is_sorted(const std::vector<Node>& nodes) {
  TensorId first_undefined = kNoTensor;
  for (const Node& node : std::views::reverse(nodes)) {
    for (const TensorId output : node.outputs) first_undefined = std::min(first_undefined, output);
    const auto too_early = [&](TensorId tensor) { return tensor != kNoTensor && tensor >= first_undefined; };
    if (std::ranges::any_of(node.inputs, too_early) || std::ranges::any_of(node.captures, too_early)) return false;
  }
  return true;
}

/// Every node that is still waiting waits for another such node, so following them ends up on a cycle.
size_t node_on_cycle(const Dependencies& needs, const std::vector<size_t>& waiting) {
  const auto stuck = [&](size_t node) { return waiting[node] > 0; };
  size_t node = 0;
  while (!stuck(node)) ++node;
  std::vector<bool> seen(needs.size());
  while (!seen[node]) {
    seen[node] = true;
    node = *std::ranges::find_if(needs[node], stuck);
  }
  return node;
}

}  // namespace

void sort_for_execution(std::vector<Node>& nodes) {
  if (is_sorted(nodes)) return;
  const Dependencies needs = dependencies_of(nodes);
  std::vector<std::vector<size_t>> users(nodes.size());
  std::vector<size_t> waiting(nodes.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const size_t needed : needs[i]) users[needed].push_back(i);
    waiting[i] = needs[i].size();
    if (waiting[i] == 0) ready.push(i);
  }

  std::vector<Node> sorted;
  sorted.reserve(nodes.size());
  while (!ready.empty()) {
    const size_t next = ready.top();
    ready.pop();
    sorted.push_back(std::move(nodes[next]));
    for (const size_t user : users[next]) {
      if (--waiting[user] == 0) ready.push(user);
    }
  }
  if (sorted.size() < nodes.size()) {
    const Node& node = nodes[node_on_cycle(needs, waiting)];
    throw InputError(fmt::format("the graph has a cycle: node {} depends on its own output", node.name));
  }
  nodes = std::move(sorted);
}

}  // namespace onnxscope
