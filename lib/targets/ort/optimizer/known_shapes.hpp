// The shapes that ONNX Runtime knows when it loads a model. It sees the file alone, and does no arithmetic on shapes.
#pragma once

#include <optional>
#include <vector>

#include "lib/check/runtime_graph.hpp"

namespace onnxscope::optimizer {

class KnownShapes {
 public:
  explicit KnownShapes(RuntimeGraph& graph);

  /// To be told of each op that stays, in execution order.
  void follow(const Op& op);
  /// Null if it is not known. Of its dims, the runtime knows those that are numbers or names.
  const Shape* find(const Tensor* tensor);
  bool is_static(const Tensor* tensor);
  bool are_equal(const Tensor* a, const Tensor* b);
  bool is_overridable(const Tensor& tensor) const { return traits_[tensor.id].is_overridable; }

 private:
  struct Traits {
    bool is_overridable = false;
    bool is_annotated = false;
  };

  void read_file_shapes();

  RuntimeGraph& graph_;
  std::vector<Traits> traits_;  // by TensorId
  std::vector<bool> lost_;      // by Tensor::index
  std::optional<Analysis> without_sizes_;
  std::vector<const Shape*> file_shapes_;  // by TensorId
};

}  // namespace onnxscope::optimizer
