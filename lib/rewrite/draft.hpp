// A model that is being changed.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_set>

#include "lib/infer/analyze.hpp"

namespace onnxscope::rewrite {

/// A model with its analysis. Edits read one of these, and write a copy of its model.
struct Stage {
  Stage(Model edited, const InferRules& rules, const ShapeOptions& options)
      : model(std::make_unique<const Model>(std::move(edited))), analysis(analyze(*model, rules, options)) {}

  std::unique_ptr<const Model> model;
  Analysis analysis;
};

class Draft {
 public:
  explicit Draft(Model original);

  /// `wanted`, or that with a number if a node or a tensor has it.
  std::string unique_name(const std::string& wanted);
  TensorId add_tensor(const std::string& name);
  /// An initializer that gives `tensor` these contents. It is not yet in the graph.
  Initializer constant(TensorId tensor, DataType dtype, std::span<const int64_t> dims, std::string_view raw) const;
  /// Removes the nodes, initializers and annotations that no output needs. Returns the number of those nodes.
  size_t remove_unused();

  Model model;

 private:
  std::unordered_set<std::string> taken_;
};

}  // namespace onnxscope::rewrite
