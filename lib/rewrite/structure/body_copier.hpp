// Copies the nodes of a subgraph or a function into the graph around it.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "lib/model/edit/name_table.hpp"

namespace onnxscope::rewrite {

/// Appends to the nodes and the initializers of `target`.
class BodyCopier {
 public:
  BodyCopier(Model& model, NameTable& names, Graph& target) : model_(model), names_(names), target_(target) {}

  /// For the body of a function, whose nodes can refer to the call's attributes and to the function's defaults.
  void take_attributes_from(const Node& call, const Function& function);
  /// Returns the body's results. Each gets the tensor of `outputs`, where there is one. The names of new tensors and
  /// nodes begin with `prefix`. A body that is copied again shares its initializers with the first copy.
  std::vector<TensorId> copy(const Graph& body, const std::string& prefix, const std::vector<TensorId>& inputs,
                             const std::vector<TensorId>& outputs = {});
  /// Returns its output, which is new unless it is given.
  TensorId add(const std::string& name, std::string_view op, std::vector<TensorId> inputs,
               std::vector<Attribute> attributes = {}, TensorId output = kNoTensor);
  TensorId add_integers(const std::string& name, DataType dtype, const std::vector<int64_t>& dims, int64_t value);

 private:
  TensorId renamed(TensorId id) const;
  void rename(TensorId id, const std::string& prefix);
  Node copy_node(const Node& source, const std::string& prefix);
  std::shared_ptr<const Graph> copy_subgraph(const Graph& source, const std::string& prefix);

  Model& model_;
  NameTable& names_;
  Graph& target_;
  const Node* call_ = nullptr;
  const Function* function_ = nullptr;
  std::unordered_map<TensorId, TensorId> copies_;
};

}  // namespace onnxscope::rewrite
