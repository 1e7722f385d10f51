// The steps of a fix. Each lists what it did in `changes`.
#pragma once

#include "lib/rewrite/fix.hpp"

namespace onnxscope::rewrite {

/// What every step needs.
struct Workshop {
  const InferRules& rules;
  /// The user's options that are not written into the model.
  ShapeOptions shapes;
  std::vector<Change>& changes;

  Stage stage(Model model) const { return {std::move(model), rules, shapes}; }
};

DeclaredType declared_type(const Value& value);

/// Writes the given sizes and names into the model's inputs, outputs and annotations.
Model pin_sizes(const Model& model, const ShapeOptions& given, Workshop& shop);
/// Makes these tensors its inputs and its outputs. An empty list of outputs keeps the old ones.
Model cut(const Stage& stage, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs,
          Workshop& shop);
Stage clean(const Stage& stage, Workshop& shop);
/// Applies each rewrite that makes the placement better.
void improve(Stage& stage, Placement& placement, const FixOptions& options, Workshop& shop,
             std::vector<Skipped>& skipped);

}  // namespace onnxscope::rewrite
