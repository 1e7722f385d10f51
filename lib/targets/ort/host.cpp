// The work that a GPU provider leaves to the CPU on purpose, and the copies between the two.
#include <algorithm>

#include "lib/targets/ort/provider.hpp"
#include "lib/targets/ort/rules.hpp"
#include "lib/check/partition.hpp"

namespace onnxscope::ort {
namespace {

constexpr int64_t kMaxHostInitializer = 100;

bool is_small_float(DataType dtype) {
  return is_floating(dtype) && bit_width(dtype) <= 16;
}

class HostWalk {
 public:
  explicit HostWalk(RuntimeGraph& graph) : graph_(graph), on_host_(graph.analysis().tensors->size()) {}

  void visit(const Op& op, Claim& claim) {
    // Each graph is walked on its own.
    const auto follows_host = [&](const Tensor* input) {
      return input != nullptr && on_host_[input->index] && graph_.producer(input)->owner() == op.owner();
    };
    const bool is_reached = std::ranges::any_of(op.inputs, follows_host);
    claim.stays_on_host = is_reached && claim.kernel != nullptr && reads_only_host(op, *claim.kernel);
    for (size_t i = 0; i < op.outputs.size(); ++i) {
      if (op.outputs[i] == nullptr) continue;
      on_host_[op.outputs[i]->index] =
          claim.kernel == nullptr ? is_reached : claim.stays_on_host || has_bit(claim.kernel->host_outputs, i);
    }
  }

 private:
  bool reads_only_host(const Op& op, const Kernel& kernel) const {
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      const Tensor* input = op.inputs[i];
      if (input == nullptr || is_small_float(input->value.dtype)) return false;
      const bool is_small_constant = graph_.is_constant(input) && input->value.shape &&
                                     surely(input->value.shape->numel() <= kMaxHostInitializer);
      if (graph_.is_input(input) || is_small_constant) continue;
      if (!on_host_[input->index] || has_bit(kernel.host_inputs, i)) return false;
    }
    return true;
  }

  RuntimeGraph& graph_;
  std::vector<bool> on_host_;
};

/// A graph input is copied only if both sides read it.
size_t inputs_read_on_both_sides(RuntimeGraph& graph) {
  return std::ranges::count_if(graph.analysis().main.inputs, [&](const Tensor* input) {
    const std::vector<RuntimeGraph::Read> reads = graph.reads(input);
    const auto on_host = [](const RuntimeGraph::Read& read) {
      return !is_on_target(read.op->status) || has_bit(read.op->host_inputs, read.slot);
    };
    return std::ranges::any_of(reads, on_host) && !std::ranges::all_of(reads, on_host);
  });
}

}  // namespace

void keep_shapes_on_host(RuntimeGraph& graph, Claims& claims) {
  HostWalk walk(graph);
  for (const Op& op : graph.remaining()) walk.visit(op, claims[op.index]);
}

void review_host_work(RuntimeGraph& graph) {
  if (std::ranges::count(graph.ops(), Status::Rejected, &Op::status) > 0) return;
  if (const auto count = std::ranges::count(graph.ops(), Status::Host, &Op::status); count > 0) {
    graph.report(kHostArithmetic, Status::Supported, fmt::format("nodes on the host: {}", count));
  }
  size_t to_host = 0;
  size_t from_host = inputs_read_on_both_sides(graph);
  for (const Tensor* tensor : crossing_tensors(graph)) {
    const Op& source = *graph.producer(tensor);
    const size_t position = std::ranges::find(source.outputs, tensor) - source.outputs.begin();
    ++(is_on_target(source.status) && !has_bit(source.host_outputs, position) ? to_host : from_host);
  }
  if (to_host + from_host == 0) return;
  graph.report(kCopies, Status::Supported,
               fmt::format("{} MemcpyToHost and {} MemcpyFromHost are added", to_host, from_host),
               fmt::format("{} Memcpy nodes are added to the graph", to_host + from_host));
}

}  // namespace onnxscope::ort
