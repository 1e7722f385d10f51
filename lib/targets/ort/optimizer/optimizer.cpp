#include "lib/targets/ort/optimizer/optimizer.hpp"

#include <algorithm>

#include "lib/targets/ort/optimizer/passes.hpp"

namespace onnxscope::optimizer {
namespace {

// A fused Reshape can make a shape static, which lets more fold.
constexpr int kMaxRounds = 3;

using Pass = bool (*)(Context&, Op&);

bool can_change(const Op& op) {
  return op.status == Status::Supported && !op.is_blank() && op.output(0) != nullptr;
}

/// On each op, the first pass that applies.
bool sweep(Context& context, std::initializer_list<Pass> passes) {
  bool changed = false;
  for (Op& op : context.graph.remaining()) {
    if (can_change(op) && std::ranges::any_of(passes, [&](Pass pass) { return pass(context, op); })) changed = true;
    if (!op.is_removed()) context.shapes.follow(op);
  }
  return changed;
}

}  // namespace

std::optional<std::vector<double>> Context::numbers(const Tensor* tensor) const {
  return is_fixed(tensor) ? graph.numbers(tensor) : std::nullopt;
}

std::optional<double> Context::scalar(const Tensor* tensor) const {
  if (!is_fixed(tensor) || !tensor->value.shape || tensor->value.shape->numel() != 1) return std::nullopt;
  const auto values = graph.numbers(tensor);
  return values ? std::optional(values->front()) : std::nullopt;
}

Op* Context::exclusive(const Tensor* tensor, std::string_view name) const {
  Op* op = graph.producer(tensor);
  if (op == nullptr || !op->is(name) || !can_change(*op)) return nullptr;
  const Op* reader = graph.sole_reader(tensor);
  return reader != nullptr && reader->owner() == op->owner() ? op : nullptr;
}

void optimize(RuntimeGraph& graph, const Options& options) {
  Context context{.graph = graph, .options = options, .shapes = KnownShapes(graph)};
  for (Op& op : graph.remaining()) {
    if (op.is("Constant") && op.status == Status::Supported) graph.fold(op);
  }
  for (int round = 0; round < kMaxRounds; ++round) {
    context.computations.clear();
    sweep(context, {fold_constants, remove_no_op, remove_duplicate});
    if (!sweep(context, {fuse_reshape})) break;
  }
  sweep(context, {merge_into_convolution, merge_padding, merge_redundant_input, merge_transposes, fuse_gelu,
                  fuse_layer_norm, fuse_gemm});
}

}  // namespace onnxscope::optimizer
