// The work that a GPU provider leaves to the CPU on purpose, and the copies between the two.
#include <algorithm>
#include <set>

#include "lib/check/partition.hpp"
#include "lib/targets/ort/provider.hpp"
#include "lib/targets/ort/rules.hpp"

namespace onnxscope::ort {
namespace {

constexpr int64_t kMaxHostInitializerElements = 100;

bool is_small_float(DataType dtype) {
  return is_floating(dtype) && bit_width(dtype) <= 16;
}

class HostWalk {
 public:
  explicit HostWalk(const EditableGraph& graph) : graph_(graph), on_host_(graph.tensor_count()) {}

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
          claim.kernel == nullptr ? is_reached : claim.stays_on_host || claim.kernel->host_tensors.has_output(i);
    }
  }

 private:
  bool reads_only_host(const Op& op, const Kernel& kernel) const {
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      const Tensor* input = op.inputs[i];
      if (input == nullptr || is_small_float(input->value.dtype)) return false;
      const bool is_small_constant = graph_.is_constant(input) && input->value.shape &&
                                     surely(input->value.shape->numel() <= kMaxHostInitializerElements);
      if (graph_.is_input(input) || is_small_constant) continue;
      if (!on_host_[input->index] || kernel.host_tensors.has_input(i)) return false;
    }
    return true;
  }

  const EditableGraph& graph_;
  std::vector<bool> on_host_;
};

/// A graph input is copied only if both the host and the target read it.
bool is_read_on_both_sides(const CheckContext& context, const Tensor* input) {
  std::set<bool> sides;
  for (const auto& [op, slot] : context.graph.uses(input)) {
    const bool is_host_input = context.host_tensors[op->index].has_input(slot);
    if (!op->is_unanalyzed()) sides.insert(context.is_on_target(*op) && !is_host_input);
    // An If or a Loop reads what its subgraphs read.
    for (const Op* owner = op->owner(); owner != nullptr; owner = owner->owner()) {
      sides.insert(context.is_on_target(*owner));
    }
  }
  return sides.size() == 2;
}

}  // namespace

void keep_shapes_on_host(const EditableGraph& graph, Claims& claims) {
  HostWalk walk(graph);
  for (const Op& op : graph.live_ops()) {
    if (!op.is_unanalyzed()) walk.visit(op, claims[op.index]);
  }
}

void review_host_work(CheckContext& context) {
  Diagnostics& diagnostics = context.diagnostics;
  if (diagnostics.count(Status::Rejected) > 0) return;
  if (const size_t count = diagnostics.count(Status::Host); count > 0) {
    diagnostics.report(kHostArithmetic, Status::Supported, fmt::format("nodes on the host: {}", count));
  }
  const std::vector<Crossing> crossings = find_crossings(context);
  const size_t to_host = std::ranges::count(crossings, true, &Crossing::leaves_target);
  const size_t copied_inputs = std::ranges::count_if(
      context.graph.analysis().main.inputs, [&](const Tensor* input) { return is_read_on_both_sides(context, input); });
  const size_t from_host = crossings.size() - to_host + copied_inputs;
  if (to_host + from_host == 0) return;
  diagnostics.report(kCopies, Status::Supported,
                     fmt::format("{} MemcpyToHost and {} MemcpyFromHost are added", to_host, from_host),
                     fmt::format("{} Memcpy nodes are added to the graph", to_host + from_host));
}

}  // namespace onnxscope::ort
