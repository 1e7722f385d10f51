// RNN, GRU and LSTM.
#include "inference_rules/rules.hpp"
#include "inference_rules/shared/shapes.hpp"

namespace onnxscope::rules {
namespace {

void recurrent(InferContext& n) {
  const bool batch_first = n.node().flag("layout");
  const Shape x = n.shape(0, 3);
  const Dim steps = x[batch_first ? 1 : 0];
  const Dim batch = x[batch_first ? 0 : 1];
  const Dim directions = n.node().text("direction", "forward") == "bidirectional" ? 2 : 1;
  // The quantised form stores its weights transposed.
  const int64_t inner_axis = n.node().domain == kMicrosoft ? 1 : 2;
  const Dim hidden = n.shape(2, 3)[inner_axis];
  n.require_equal(x[2], n.shape(1, 3)[inner_axis], "the input size must match the weights");

  const Shape state = batch_first ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
  require_shape(n, 4, {batch}, "each sequence of the batch needs a length");
  require_shape(n, 5, state, "the initial state must match the batch and the hidden size");
  require_shape(n, 6, state, "the initial cell must match the batch and the hidden size");
  n.set_shape(0, batch_first ? Shape{batch, steps, directions, hidden} : Shape{steps, directions, batch, hidden});
  n.set_shape(1, state);
  n.set_shape(2, state);
}

/// Its weights also hold columns for the attention, so they do not tell the input size.
void attention_lstm(InferContext& n) {
  const Shape x = n.shape(0, 3);
  const Shape recurrence = n.shape(2, 3);
  const Shape state = {recurrence[0], x[1], recurrence[2]};
  n.set_shape(0, x.before(1) + state);
  n.set_shape(1, state);
  n.set_shape(2, state);
}

}  // namespace

void add_recurrent_rules(InferRules& rules) {
  rules.add({"RNN", "GRU", "LSTM"}, recurrent);
  rules.add(kMicrosoft, {"DynamicQuantizeLSTM"}, recurrent);
  rules.add(kMicrosoft, {"AttnLSTM"}, attention_lstm);
  rules.add({"GRUUnit"}, same_shape);
}

}  // namespace onnxscope::rules
