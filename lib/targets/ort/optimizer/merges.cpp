// Nodes that are merged into a neighbour.
#include <algorithm>
#include <numeric>

#include "lib/targets/ort/optimizer/passes.hpp"

namespace onnxscope::optimizer {
namespace {

bool has_fixed_parameters(const Context& context, const Op& op) {
  const auto is_fixed = [&](const Tensor* input) { return input == nullptr || context.is_fixed(input); };
  return std::ranges::all_of(op.inputs | std::views::drop(1), is_fixed);
}

bool is_per_channel(const Op& op, const Shape& weights) {
  const auto& shape = op.inputs.at(1)->value.shape;
  if (!shape || weights.rank() < 3) return false;
  const Shape channels = Shape{weights[0]} + Shape::filled(weights.rank() - 2, 1);
  return *shape == channels || *shape == Shape{1} + channels || (op.is("Mul") && shape->rank() == 0);
}

std::vector<int64_t> perm_of(const Context& context, const Op& transpose, int64_t rank) {
  if (const auto merged = context.merged_perms.find(&transpose); merged != context.merged_perms.end()) {
    return merged->second;
  }
  std::vector<int64_t> reversed(rank);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return transpose.node->integers("perm", reversed);
}

/// A Transpose can move past these.
bool is_pointwise(const Op& op) {
  return op.is_any_of({"Abs", "Cast", "Clip", "Elu", "Erf", "Exp", "HardSigmoid", "HardSwish", "LeakyRelu", "Log",
                       "Neg", "Reciprocal", "Relu", "Selu", "Sigmoid", "Softplus", "Sqrt", "Tanh"});
}

bool fits_as_bias(const Shape& bias, const Shape& product) {
  const Dim& columns = product[-1];
  if (bias == Shape{columns}) return true;
  return product.rank() == 2 && (bias == Shape{1, columns} || bias == Shape{product[0], 1} || bias == product);
}

bool becomes_gemm(Context& context, const Op& product, const Tensor* bias) {
  const Shape* a = context.shapes.find(product.input(0));
  const Shape* b = context.shapes.find(product.input(1));
  if (a == nullptr || b == nullptr || context.shapes.find(bias) == nullptr || b->rank() != 2) return false;
  // From 1.23 a static product of another rank is reshaped for it.
  if (a->rank() != 2 && !(context.since(1, 23) && context.shapes.is_static(product.input(0)))) return false;
  const Op* bias_source = context.graph.producer(bias);
  const Value& result = product.output(0)->value;
  return is_floating(result.dtype) && result.shape && bias->value.shape &&
         fits_as_bias(*bias->value.shape, *result.shape) &&
         (bias_source == nullptr || bias_source->index < product.index);
}

}  // namespace

bool merge_into_convolution(Context& context, Op& op) {
  if (!op.is_any_of({"Add", "BatchNormalization", "Mul"}) || op.outputs.size() != 1 || op.input(1) == nullptr) {
    return false;
  }
  const Op* convolution = context.exclusive(op.input(0), "Conv");
  if (convolution == nullptr || !has_fixed_parameters(context, *convolution) || !has_fixed_parameters(context, op)) {
    return false;
  }
  const Tensor* weights = convolution->input(1);
  if (weights == nullptr || !weights->value.shape) return false;
  if (!op.is("BatchNormalization") && !is_per_channel(op, *weights->value.shape)) return false;
  context.graph.bypass(op, {op.input(0)});
  return true;
}

bool merge_padding(Context& context, Op& op) {
  if (!context.since(1, 17) || !op.is_any_of({"AveragePool", "Conv", "MaxPool"}) || op.outputs.size() > 1) return false;
  Op* pad = context.exclusive(op.input(0), "Pad");
  if (pad == nullptr || pad->input(3) != nullptr || op.node->text("auto_pad", "NOTSET") != "NOTSET") return false;
  const auto value = pad->input(2) != nullptr ? context.scalar(pad->input(2)) : pad->node->real("value", 0);
  if (pad->node->text("mode", "constant") != "constant" || value != 0) return false;
  const std::vector<int64_t> listed = pad->node->integers("pads", std::vector<int64_t>());
  const auto pads = context.numbers(pad->input(1)).value_or(std::vector<double>(listed.begin(), listed.end()));
  const size_t rank = pads.size() / 2;
  if (rank < 3 || std::ranges::min(pads) < 0 || pads[0] + pads[1] + pads[rank] + pads[rank + 1] > 0) return false;
  context.graph.bypass(*pad, {pad->input(0)});
  return true;
}

/// Clip takes over a Relu by its lower bound, and Where a Not by swapping its choices.
bool merge_redundant_input(Context& context, Op& op) {
  Op* before = op.is("Where") ? context.exclusive(op.input(0), "Not") : nullptr;
  if (op.is("Clip") && has_fixed_parameters(context, op)) before = context.exclusive(op.input(0), "Relu");
  if (before != nullptr) context.graph.bypass(*before, {before->input(0)});
  return before != nullptr;
}

bool merge_transposes(Context& context, Op& op) {
  if (!op.is("Transpose") || !op.output(0)->value.shape) return false;
  const Tensor* input = op.input(0);
  const Op* between = context.graph.producer(input);
  while (between != nullptr && is_pointwise(*between) && context.graph.sole_reader(input) != nullptr) {
    input = between->input(0);
    between = context.graph.producer(input);
  }
  Op* first = context.exclusive(input, "Transpose");
  if (first == nullptr) return false;
  const int64_t rank = op.output(0)->value.shape->rank();
  const std::vector<int64_t> before = perm_of(context, *first, rank);
  std::vector<int64_t> both = perm_of(context, op, rank);
  if (std::ssize(before) != rank) return false;
  for (int64_t& axis : both) axis = before.at((axis + rank) % rank);

  context.graph.bypass(*first, {first->input(0)});
  const bool copies_input = context.graph.is_output(op.output(0)) && context.graph.producer(op.input(0)) == nullptr;
  if (std::ranges::is_sorted(both) && !copies_input) context.graph.bypass(op, {op.input(0)});
  context.merged_perms[&op] = std::move(both);
  return true;
}

bool fuse_gemm(Context& context, Op& op) {
  if (!op.is("Add")) return false;
  for (size_t i = 0; i < 2; ++i) {
    Op* product = context.exclusive(op.input(i), "MatMul");
    const Tensor* bias = op.input(1 - i);
    if (product == nullptr || !becomes_gemm(context, *product, bias)) continue;
    context.graph.convert(*product, "Gemm", {product->input(0), product->input(1), bias});
    context.graph.bypass(op, {product->output(0)});
    product->members.push_back(&op);
    return true;
  }
  return false;
}

}  // namespace onnxscope::optimizer
