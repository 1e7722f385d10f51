// ONNX Runtime's operators that generate tokens. The searches pad their sequences to the maximum length.
#include "inference_rules/rules.hpp"
#include "inference_rules/shared/shapes.hpp"

namespace onnxscope::rules {
namespace {

Dim vocabulary_size(InferContext& n) {
  const int64_t stated = n.node().integer("vocab_size", -1);
  return stated > 0 ? Dim(stated)
                    : n.opaque_dim("it is the size of the decoder's vocabulary, which the node does not state");
}

bool has_encoder(InferContext& n) {
  return n.node().integer("model_type", 0) != 0;
}

Dim batch_size(InferContext& n) {
  return shape_of_rank_at_least(n, 0, 2)[0];
}

void greedy_search(InferContext& n) {
  n.set_tensor(0, DataType::Int32, as_sizes(n, {batch_size(n), n.integer(1)}));
  if (n.has_output(1)) n.set_tensor(1, DataType::Float, {batch_size(n), vocabulary_size(n)});
}

void beam_search(InferContext& n) {
  const Dim length = n.integer(1);
  const Shape sequences = as_sizes(n, {batch_size(n), n.integer(4)});
  n.set_tensor(0, DataType::Int32, sequences + as_sizes(n, {length}));
  const DataType score_type = n.has_input(5) ? n.dtype(5) : DataType::Float;
  n.set_tensor(1, score_type, sequences);
  if (n.has_output(2)) {
    const Dim steps =
        has_encoder(n) ? n.opaque_dim("it depends on the decoder's prompt", 0, length) : length - n.shape(0)[1];
    n.set_tensor(2, score_type, as_sizes(n, {steps, batch_size(n), n.integer(3), vocabulary_size(n)}));
  }
  if (n.has_output(3)) {
    const Dim heads = n.has_input(12) ? n.shape(12, 2)[0] : n.opaque_dim("it is the number of the decoder's heads");
    const Dim tokens = n.data_dim("decoded", "the number of tokens that were decoded", 0, length);
    const Dim frames = n.opaque_dim("it is the length of the encoder's output");
    n.set_tensor(3, DataType::Float, sequences + Shape{heads, tokens, frames});
  }
  n.set_tensor(4, score_type, {batch_size(n)});
}

void bifurcation_detector(InferContext& n) {
  const Dim current = n.shape(1, 1)[0];
  const std::string why = "the number of tokens once the right predictions are added";
  n.set_shape(0, {n.has_input(3) ? n.data_dim("tokens", why, current, current + n.shape(3, 1)[0]) : current});
  n.set_shape(1, n.shape(2));
}

void ngram_repeat_block(InferContext& n) {
  n.set_tensor(0, n.dtype(1), n.shape(1, 2));
}

void ngram_hash_mapping(InferContext& n) {
  const Shape ids = n.shape(0, 2);
  const Dim history = Dim(n.node().integer("max_ngram_size")) - 1;
  n.set_shape(0, ids + as_sizes(n, {history * n.node().integer("n_head_per_ngram")}));
  n.set_shape(1, as_sizes(n, {ids[0], history}));
}

/// A path of rows and columns from one corner of the matrix to the other.
void dynamic_time_warping(InferContext& n) {
  const Shape& costs = shape_of_rank_at_least(n, 0, 2);
  const Dim rows = costs[-2];
  const Dim columns = costs[-1];
  const Dim steps = n.data_dim("path", "the length of the cheapest path", min(rows, columns), rows + columns);
  n.set_tensor(0, DataType::Int32, {2, steps});
}

}  // namespace

void add_contrib_decoding_rules(InferRules& rules) {
  rules.add(kMicrosoft, {"GreedySearch", "Sampling"}, greedy_search);
  rules.add(kMicrosoft, {"BeamSearch", "WhisperBeamSearch"}, beam_search);
  rules.add(kMicrosoft, {"BifurcationDetector"}, bifurcation_detector);
  rules.add(kMicrosoft, {"NGramRepeatBlock"}, ngram_repeat_block);
  rules.add(kMicrosoft, {"NGramHashMapping"}, ngram_hash_mapping);
  rules.add(kMicrosoft, {"DynamicTimeWarping"}, dynamic_time_warping);
}

}  // namespace onnxscope::rules
