// Predicates on a node as a whole.
#include "lib/check/predicates/predicate.hpp"

namespace onnxscope {
namespace {

Outcome min_opset(const NodeView& node, Arguments least) {
  return expect(node.opset() >= least[0].integer, "the opset is {}, but must be {} or later", node.opset(), least[0]);
}

Outcome max_opset(const NodeView& node, Arguments most) {
  return expect(node.opset() <= most[0].integer, "the opset is {}, but must be {} or earlier", node.opset(), most[0]);
}

Outcome min_inputs(const NodeView& node, Arguments least) {
  const auto count = std::ssize(node.op().inputs);
  return expect(count >= least[0].integer, "it has {} inputs, but needs {} or more", count, least[0]);
}

Outcome max_inputs(const NodeView& node, Arguments most) {
  const auto count = std::ssize(node.op().inputs);
  return expect(count <= most[0].integer, "it has {} inputs, but the limit is {}", count, most[0]);
}

Outcome max_outputs(const NodeView& node, Arguments most) {
  const auto count = static_cast<int64_t>(node.output_count());
  return expect(count <= most[0].integer, "it has {} outputs, but the limit is {}", count, most[0]);
}

Outcome real_signal(const NodeView& node, Arguments /*none*/) {
  const Shape& signal = node.shape();
  return expect(signal.rank() < 3 || signal[2] != 2, "input 0 is {}, which is complex, but must be real", signal);
}

Outcome never(const NodeView& /*node*/, Arguments /*none*/) {
  return {.holds = false};
}

}  // namespace

void add_node_predicates(Predicates& all) {
  using enum Parameter;
  all.push_back({"min_opset", {Integer}, min_opset});
  all.push_back({"max_opset", {Integer}, max_opset});
  all.push_back({"min_inputs", {Integer}, min_inputs});
  all.push_back({"max_inputs", {Integer}, max_inputs});
  all.push_back({"max_outputs", {Integer}, max_outputs});
  all.push_back({"real_signal", {}, real_signal});
  all.push_back({"never", {}, never});
}

}  // namespace onnxscope
