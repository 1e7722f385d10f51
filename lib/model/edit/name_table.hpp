// New names for a model's tensors and nodes, which no graph of the model uses yet.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "lib/model/graph.hpp"

namespace onnxscope {

class NameTable {
 public:
  /// The model gets a storage of its own.
  explicit NameTable(Model& model);

  /// A name that is taken gets a number.
  std::string_view unique(const std::string& wanted);
  TensorId define(const std::string& wanted);

 private:
  Model& model_;
  std::unordered_set<std::string_view> taken_;
  std::unordered_map<std::string, int> copies_;
};

/// Renames each tensor of a subgraph that has the name of a tensor in a graph around it. Returns the old names.
std::vector<std::string_view> rename_shadowing_tensors(Model& model);

}  // namespace onnxscope
