// ONNX Runtime's own element-wise operators.
#include "inference_rules/rules.hpp"
#include "inference_rules/shared/shapes.hpp"

namespace onnxscope::rules {
namespace {

void bias_gelu(InferContext& n) {
  same_shape(n);
  require_shape(n, 1, n.shape(0).from(-1), "the bias must match the last dim");
}

/// The kernel takes a bias for the last dim. For other types the runtime expands the function, whose Add broadcasts.
void fast_gelu(InferContext& n) {
  if (n.dtype(0) == DataType::Float || !n.has_input(1)) {
    bias_gelu(n);
  } else {
    n.set_shape(0, broadcast_inputs(n));
  }
}

void bias_split_gelu(InferContext& n) {
  const Shape x = n.shape(0, 3);
  n.set_shape(0, x.with(-1, divide_evenly(n, x[-1], 2, "the last dim must split into halves")));
}

void bias_dropout(InferContext& n) {
  same_shape(n);
  n.set_tensor(1, DataType::Bool, n.shape(0));
}

void bitmask_dropout(InferContext& n) {
  same_shape(n);
  n.set_tensor(1, DataType::Uint32, {ceil_div(n.shape(0).numel(), 32)});
}

void complex_product(InferContext& n) {
  n.set_shape(0, broadcast_inputs(n));
}

void linear_attention_gate(InferContext& n) {
  same_shape(n);
  if (n.has_input(3)) n.set_shape(1, n.shape(3));
}

void murmur_hash(InferContext& n) {
  n.set_dtype(0, n.node().flag("positive", true) ? DataType::Uint32 : DataType::Int32);
  same_shape(n);
}

void is_all_finite(InferContext& n) {
  n.set_tensor(0, DataType::Bool, {});
}

}  // namespace

void add_contrib_elementwise_rules(InferRules& rules) {
  rules.add(kMicrosoft,
            {"BiasAdd", "BiasSoftmax", "EngramGate", "GatedAdd", "Gelu", "QOrderedGelu", "QuickGelu", "SampleOp"},
            same_shape);
  rules.add(kMicrosoft, {"BiasGelu"}, bias_gelu);
  rules.add(kMicrosoft, {"FastGelu"}, fast_gelu);
  rules.add(kMicrosoft, {"BiasSplitGelu"}, bias_split_gelu);
  rules.add(kMicrosoft, {"BiasDropout"}, bias_dropout);
  rules.add(kMicrosoft, {"BitmaskDropout", "BitmaskBiasDropout"}, bitmask_dropout);
  rules.add(kMicrosoft, {"ComplexMul", "ComplexMulConj"}, complex_product);
  rules.add(kMicrosoft, {"LinearAttentionGate"}, linear_attention_gate);
  rules.add(kMicrosoft, {"MurmurHash3"}, murmur_hash);
  rules.add(kMicrosoft, {"IsAllFinite"}, is_all_finite);
}

}  // namespace onnxscope::rules
