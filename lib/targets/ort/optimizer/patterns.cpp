// Groups of nodes that become one operator. Each is matched from its last node, which then stands for it.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "lib/targets/ort/optimizer/passes.hpp"

namespace onnxscope::optimizer {
namespace {

constexpr int kFirstOpsetWithGelu = 20;
constexpr int kFirstOpsetWithLayerNorm = 17;

bool is_about(const Context& context, const Tensor* tensor, double expected) {
  const auto value = context.scalar(tensor);
  return value && std::abs(*value - expected) < 1e-3;  // float16 holds no more
}

/// The other input of an op that has this constant as one of its two.
const Tensor* beside(const Context& context, const Op* op, double constant) {
  if (op == nullptr) return nullptr;
  if (is_about(context, op->input(1), constant)) return op->input(0);
  return is_about(context, op->input(0), constant) ? op->input(1) : nullptr;
}

Op* exclusive_input(const Context& context, const Op* op, size_t index, std::string_view name) {
  return op == nullptr ? nullptr : context.exclusive(op->input(index), name);
}

void fuse(Context& context, Op& last, std::string_view name, std::vector<const Tensor*> inputs,
          std::vector<Op*> members) {
  context.graph.convert(last, name, std::move(inputs));
  for (Op* member : members) context.graph.bypass(*member, {});
  last.members = std::move(members);
}

/// Matches 1 + Erf(x / sqrt(2)). Gives x, or null.
const Tensor* match_erf_gate(const Context& context, const Tensor* gate, std::vector<Op*>& members) {
  Op* add = context.exclusive(gate, "Add");
  Op* erf = context.exclusive(beside(context, add, 1), "Erf");
  Op* divide = exclusive_input(context, erf, 0, "Div");
  if (divide == nullptr || !is_about(context, divide->input(1), std::numbers::sqrt2)) return nullptr;
  members = {add, erf, divide};
  return divide->input(0);
}

}  // namespace

/// Either (x * gate) * 0.5 or (x * 0.5) * gate.
bool fuse_gelu(Context& context, Op& op) {
  if (!context.since(1, 20) || op.opset < kFirstOpsetWithGelu || !op.is("Mul")) return false;
  const Op* inner = context.exclusive(beside(context, &op, 0.5), "Mul");
  const Op& gated = inner != nullptr ? *inner : op;
  for (size_t i = 0; i < 2; ++i) {
    std::vector<Op*> members;
    const Tensor* x = match_erf_gate(context, gated.input(i), members);
    const Op* product =
        members.emplace_back(context.exclusive(inner != nullptr ? inner->output(0) : op.input(1 - i), "Mul"));
    const Tensor* factor = inner != nullptr ? inner->input(1 - i) : beside(context, product, 0.5);
    if (x == nullptr || factor != x) continue;
    fuse(context, op, "Gelu", {x}, std::move(members));
    return true;
  }
  return false;
}

/// centred / Sqrt(ReduceMean(centred ^ 2) + epsilon) * scale + bias, where centred = x - ReduceMean(x).
bool fuse_layer_norm(Context& context, Op& op) {
  if (!context.since(1, 20) || op.opset < kFirstOpsetWithLayerNorm || !op.is("Add")) return false;
  const size_t scaled_at = context.is_fixed(op.input(0)) ? 1 : 0;
  Op* scale = exclusive_input(context, &op, scaled_at, "Mul");
  const size_t normalized_at = scale != nullptr && context.is_fixed(scale->input(0)) ? 1 : 0;
  Op* divide = exclusive_input(context, scale, normalized_at, "Div");
  Op* root = exclusive_input(context, divide, 1, "Sqrt");
  Op* shift = exclusive_input(context, root, 0, "Add");
  Op* variance = exclusive_input(context, shift, 0, "ReduceMean");
  Op* square = exclusive_input(context, variance, 0, "Pow");
  if (square == nullptr || square->input(0) != divide->input(0)) return false;
  Op* centre = context.graph.producer(divide->input(0));
  if (centre == nullptr || !centre->is("Sub") || context.graph.reads(centre->output(0)).size() != 2) return false;
  Op* mean = exclusive_input(context, centre, 1, "ReduceMean");
  const Tensor* gain = scale->input(1 - normalized_at);
  const Tensor* bias = op.input(1 - scaled_at);
  const auto is_row = [](const Tensor* tensor) { return tensor->value.shape && tensor->value.shape->rank() == 1; };
  if (mean == nullptr || mean->input(0) != centre->input(0) || !is_row(gain) || !is_row(bias)) return false;
  fuse(context, op, "LayerNormalization", {centre->input(0), gain, bias},
       {scale, divide, root, shift, variance, square, centre, mean});
  return true;
}

}  // namespace onnxscope::optimizer
