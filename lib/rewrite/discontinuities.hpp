// Where a change in the last bit of a value could become a large one: floor(x / 41) is not floor(x * (1 / 41)).
#pragma once

#include <vector>

#include "lib/graph/editable_graph.hpp"

namespace onnxscope::rewrite {

class Discontinuities {
 public:
  explicit Discontinuities(const EditableGraph& graph) : graph_(graph) {}

  /// A node that rounds or compares this tensor's values, directly or after simple arithmetic; or null.
  const Node* after(const Tensor* tensor);

 private:
  void trace();
  const Node* after_any(const std::vector<const Tensor*>& tensors) const;

  const EditableGraph& graph_;
  std::vector<const Node*> next_;  // by Tensor::index; empty until it is needed
};

}  // namespace onnxscope::rewrite
