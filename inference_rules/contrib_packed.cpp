// ONNX Runtime's operators on packed batches, in which the tokens of all sequences share one axis without padding.
#include "inference_rules/rules.hpp"
#include "inference_rules/shared/shapes.hpp"

namespace onnxscope::rules {
namespace {

void remove_padding(InferContext& n) {
  const Shape x = n.shape(0, 3);
  n.set_shape(0, {n.data_dim("tokens", "the number of tokens that are not padding", 0, x[0] * x[1]), x[2]});
  n.set_tensor(1, DataType::Int32, x.before(2));
  n.set_tensor(2, DataType::Int32, {x[0] + 1});
  n.set_tensor(3, DataType::Int32, {1});
}

void restore_padding(InferContext& n) {
  n.set_shape(0, n.shape(1, 2) + n.shape(0, 2).from(1));
}

void packed_attention(InferContext& n) {
  const Shape stated(n.node().integers("qkv_hidden_sizes", std::vector<int64_t>()));
  const Dim hidden =
      stated.rank() > 0 ? stated[2] : divide_evenly(n, n.shape(1, 2)[1], 3, "the weights must hold three projections");
  n.set_shape(0, as_sizes(n, {n.shape(0, 2)[0], hidden}));
}

/// Without values, its first input is [tokens, heads, 3, head size].
void packed_multi_head_attention(InferContext& n) {
  const Shape query = n.shape(0, n.has_input(2) ? 2 : 4);
  n.set_shape(0, {query[0], n.has_input(2) ? n.shape(2, 2)[1] : query[1] * query[3]});
}

void paged_attention(InferContext& n) {
  const Dim heads = n.node().integer("num_heads");
  const Shape query = n.shape(0, 2);
  const Dim stated = n.node().integer("v_head_size", 0);
  const Dim size = head_size(n, query[1], n.has_input(1) ? heads : heads + 2 * Dim(n.node().integer("kv_num_heads")));
  n.set_shape(0, as_sizes(n, {query[0], heads * (stated == 0 ? size : stated)}));
  n.set_tensor(1, n.dtype(3), n.shape(3));
  if (n.has_input(4)) n.set_tensor(2, n.dtype(4), n.shape(4));
}

/// Queries, keys and values are [tokens, heads, head size], or have a batch and a sequence in place of the tokens.
void gated_delta_net(InferContext& n) {
  const Shape& k = shape_of_rank_at_least(n, 1, 3);
  const Shape v = n.shape(2, k.rank());
  n.set_shape(0, v.with(-2, max(n.shape(0, k.rank())[-2], v[-2])));
  const Dim batch = n.has_input(3) ? n.shape(3, 1)[0] - 1 : n.shape(n.has_input(6) ? 6 : 2, 4)[0];
  n.set_tensor(1, DataType::Float, as_sizes(n, {batch, v[-2], v[-1], k[-1]}));
  const Dim per_update = v[-2] + k[-2] * k[-1] + v[-2] * v[-1];
  n.set_tensor(2, DataType::Float, as_sizes(n, {batch, per_update * n.node().integer("state_update_capacity", 0)}));
}

void packed_causal_conv(InferContext& n) {
  const Shape state = n.shape(4, 3);
  n.set_shape(0, n.shape(0, 2));
  n.set_shape(1, state);
  n.set_shape(2, as_sizes(n, {state[0], n.node().integer("state_update_capacity", 0), state[1]}));
}

}  // namespace

void add_contrib_packed_rules(InferRules& rules) {
  rules.add(kMicrosoft, {"RemovePadding"}, remove_padding);
  rules.add(kMicrosoft, {"RestorePadding"}, restore_padding);
  rules.add(kMicrosoft, {"PackedAttention"}, packed_attention);
  rules.add(kMicrosoft, {"PackedMultiHeadAttention"}, packed_multi_head_attention);
  rules.add(kMicrosoft, {"PagedAttention"}, paged_attention);
  rules.add(kMicrosoft, {"GatedDeltaNet"}, gated_delta_net);
  rules.add(kMicrosoft, {"VarlenCausalConvWithState"}, packed_causal_conv);
}

}  // namespace onnxscope::rules
