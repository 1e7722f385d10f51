// Editable graphs for tests, and models as short text.
#pragma once

#include <string>

#include "lib/graph/editable_graph.hpp"
#include "tests/support/models.hpp"

namespace onnxscope {

struct TestGraph {
  explicit TestGraph(const std::string& text, Functions functions = Functions::Keep)
      : analyzed(text), graph(analyzed.analysis, functions) {}

  /// The op of this name, which is that of its first output. Throws if there is none.
  Op& op(std::string_view name);
  const Tensor* tensor(std::string_view name) { return op(name).output(0); }
  /// The edited model, after it was encoded and read again.
  Model saved() const;

  Analyzed analyzed;
  EditableGraph graph;
};

/// "a = Relu(x); y = If(c) { p = Neg(a) } { q = Abs(x) }"
std::string outline(const Model& model);
/// "Relu Neg"
std::string operators_of(const Graph& graph);

}  // namespace onnxscope
