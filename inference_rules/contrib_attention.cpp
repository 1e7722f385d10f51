// ONNX Runtime's fused attention operators.
#include "inference_rules/rules.hpp"
#include "inference_rules/shared/shapes.hpp"

namespace onnxscope::rules {
namespace {

/// Projects its input to queries, keys and values. The cache is [2, batch, heads, length, head size].
void project_and_attend(InferContext& n, size_t past_input) {
  const Shape x = n.shape(0, 3);
  const Shape weights = n.shape(1, 2);
  n.require_equal(x[2], weights[0], "the input size must match the weights");
  const Shape stated(n.node().integers("qkv_hidden_sizes", std::vector<int64_t>()));
  if (stated.rank() != 0 && stated.rank() < 3) n.fail("qkv_hidden_sizes must have three entries");
  const Dim hidden =
      stated.rank() > 0 ? stated[2] : divide_evenly(n, weights[1], 3, "the weights must hold three projections");
  n.set_shape(0, x.with(2, hidden));
  const Dim heads = n.node().integer("num_heads");
  if (!n.has_input(past_input)) {
    n.set_shape(1, {2, x[0], heads, x[1], head_size(n, hidden, heads)});
    return;
  }
  const Shape past = n.shape(past_input, 5);
  n.set_shape(1, n.node().flag("past_present_share_buffer") ? past : past.with(3, past[3] + x[1]));
}

void fused_attention(InferContext& n) {
  project_and_attend(n, 4);
}

void quantized_attention(InferContext& n) {
  n.set_dtype(0, n.dtype(2));
  n.set_dtype(1, n.dtype(2));
  project_and_attend(n, 8);
}

/// Keys or values as [batch, heads, length, head size], from any of the layouts that they come in.
Shape as_heads(InferContext& n, const Shape& given, const Dim& heads) {
  if (given.rank() == 4) return given;
  return {given[0], heads, given[1], given.rank() == 5 ? given[4] : head_size(n, given[2], heads)};
}

void multi_head_attention(InferContext& n) {
  const Dim heads = n.node().integer("num_heads");
  const Shape& query = shape_of_rank_at_least(n, 0, 3);
  const size_t key_input = n.has_input(1) ? 1 : 0;
  Shape k = as_heads(n, shape_of_rank_at_least(n, key_input, 3), heads);
  Shape v = as_heads(n, shape_of_rank_at_least(n, n.has_input(2) ? 2 : key_input, 3), heads);
  n.set_shape(0, {query[0], query[1], heads * v[3]});
  const bool shares_buffer = n.has_input(8);
  Dim keys = k[2];
  if (n.has_input(6)) {
    keys += shares_buffer ? n.integer(8) : n.shape(6, 4)[2];
    k = shares_buffer ? n.shape(6, 4) : k.with(2, keys);
    v = shares_buffer ? n.shape(7, 4) : v.with(2, keys);
  }
  n.set_shape(1, k);
  n.set_shape(2, v);
  n.set_shape(3, {query[0], heads, query[1], keys});
}

void group_query_attention(InferContext& n) {
  const Dim heads = n.node().integer("num_heads");
  const Dim kv_heads = n.node().integer("kv_num_heads");
  const Shape query = n.shape(0, 3);
  const Dim size = head_size(n, query[2], n.has_input(1) ? heads : heads + 2 * kv_heads);
  n.set_shape(0, query.with(2, heads * size));
  const Dim total = n.integer(6);
  n.require(total >= 1, "the total sequence length must be positive");
  if (n.node().flag("do_rotary") && n.has_input(7)) {
    n.require(total <= n.shape(7, 2)[0], "every position needs a row of the rotary table");
  }
  for (const size_t cache : {1, 2}) {
    const size_t past_input = cache + 2;
    const Shape past = n.has_input(past_input) ? n.shape(past_input, 4) : Shape{query[0], kv_heads, 0, size};
    if (n.has_input(past_input)) n.set_dtype(cache, n.dtype(past_input));
    // A past that is already long enough is a buffer that is filled in place.
    n.set_shape(cache, past.with(2, max(past[2], total)));
  }
  n.set_shape(3, {query[0], heads, query[1], total});
}

/// One step of decoding. The caches are buffers that it fills in place, and keys that have heads are the encoder's.
void decoder_masked_attention(InferContext& n) {
  const Dim heads = n.node().integer("num_heads");
  const Shape query = n.shape(0, 3);
  const bool is_packed = !n.has_input(1);
  const Dim hidden = is_packed ? divide_evenly(n, query[2], 3, "the input must hold queries, keys and values")
                               : heads * as_heads(n, shape_of_rank_at_least(n, 2, 3), heads)[3];
  n.set_shape(0, query.with(2, hidden));
  const bool attends_to_encoder = !is_packed && n.shape(1).rank() == 4;
  n.set_shape(1, n.shape(attends_to_encoder ? 1 : 5, 4));
  n.set_shape(2, n.shape(attends_to_encoder ? 2 : 6, 4));
  if (!n.has_output(3)) return;
  if (n.dtype(0) != DataType::Float) n.give_up("its scores may be float or float16, as the file's annotation says");
  n.set_shape(3, {query[0], heads, query[1], attends_to_encoder ? n.shape(1)[2] : n.integer(7) + query[1]});
}

/// Its inputs are [sequence, batch, hidden], and flags choose among self-attention, cross-attention and the cache.
void decoder_attention(InferContext& n) {
  const Shape query = n.shape(0, 3);
  n.set_shape(0, query);
  if (n.output_count() == 1) return;
  const Condition attends_to_encoder = n.integer(8) >= 1;
  const Condition uses_cache = n.integer(9) >= 1 && n.integer(10) >= 1;
  const Dim cached = n.has_input(6) ? n.shape(6, 4)[2] : 0;
  const Dim length = select(attends_to_encoder, select(uses_cache, cached, n.shape(1, 3)[0]),
                            select(uses_cache, cached, 0) + query[0]);
  const Dim heads = n.node().integer("num_heads");
  for (const size_t cache : {1, 2}) n.set_shape(cache, {query[1], heads, length, head_size(n, query[2], heads)});
}

void sparse_attention(InferContext& n) {
  const Shape past = n.shape(3, 4);
  n.set_shape(0, n.shape(0, 3).with(2, past[3] * n.node().integer("num_heads")));
  n.set_shape(1, past);
  n.set_shape(2, n.shape(4, 4));
}

void ordered_attention(InferContext& n) {
  n.set_shape(0, n.shape(0, 3).with(2, n.shape(7, 2)[1]));
}

void relative_position_bias(InferContext& n) {
  n.set_shape(0, as_sizes(n, {1, n.shape(0, 2)[1], n.integer(1), n.integer(2)}));
}

void gated_relative_position_bias(InferContext& n) {
  const Shape tokens = n.has_input(6) ? n.shape(6, 2) : n.shape(0, 3);
  n.set_shape(0, as_sizes(n, {tokens[0], n.node().integer("num_heads"), tokens[1], tokens[1]}));
}

void gemma_rotary_embedding(InferContext& n) {
  n.set_tensor(0, n.dtype(1), n.shape(1));
  n.set_tensor(1, n.dtype(3), n.shape(3));
}

}  // namespace

void add_contrib_attention_rules(InferRules& rules) {
  rules.add(kMicrosoft, {"Attention", "DecoderMaskedSelfAttention"}, fused_attention);
  rules.add(kMicrosoft, {"QAttention"}, quantized_attention);
  rules.add(kMicrosoft, {"MultiHeadAttention"}, multi_head_attention);
  rules.add(kMicrosoft, {"GroupQueryAttention"}, group_query_attention);
  rules.add(kMicrosoft, {"DecoderMaskedMultiHeadAttention"}, decoder_masked_attention);
  rules.add(kMicrosoft, {"DecoderAttention"}, decoder_attention);
  rules.add(kMicrosoft, {"SparseAttention"}, sparse_attention);
  rules.add(kMicrosoft, {"QOrderedAttention"}, ordered_attention);
  rules.add(kMicrosoft, {"LongformerAttention", "QOrderedLongformerAttention"}, same_shape);
  rules.add(kMicrosoft, {"RelativePositionBias"}, relative_position_bias);
  rules.add(kMicrosoft, {"GatedRelativePositionBias"}, gated_relative_position_bias);
  rules.add(kMicrosoft, {"RotaryEmbedding", "MRotaryEmbedding"}, same_shape);
  rules.add(kMicrosoft, {"GemmaRotaryEmbedding"}, gemma_rotary_embedding);
}

}  // namespace onnxscope::rules
