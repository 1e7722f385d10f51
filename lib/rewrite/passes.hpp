// The passes of `fix`. Each lists what it did in the context's changes.
#pragma once

#include "lib/graph/editable_graph.hpp"
#include "lib/rewrite/fix.hpp"

namespace onnxscope::rewrite {

struct PassContext {
  const InferRules& rules;
  /// The user's options that are not written into the model.
  ShapeOptions shapes;
  std::vector<Change> changes;

  Snapshot analyze(Model model) const { return {std::move(model), rules, shapes}; }
};

DeclaredType declared_type(const Value& value);

/// Writes the given sizes and names into the model's inputs, outputs and annotations.
Model pin_sizes(const Model& model, const ShapeOptions& given, PassContext& context);
/// Makes these tensors its inputs and its outputs. An empty list of outputs keeps the old ones.
Model cut(const Snapshot& snapshot, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs,
          PassContext& context);
/// Folds constants, and removes no-ops and dead code.
Snapshot clean(const Snapshot& snapshot, PassContext& context);
/// Whether `clean` folds the op or removes it as a no-op.
bool is_cleaned_away(const EditableGraph& graph, const Op& op);
/// Applies each rewrite that makes the placement better. Returns the nodes that it could not help, with the reasons.
std::vector<Skipped> improve(Snapshot& snapshot, Placement& placement, const Place& place, PassContext& context);

}  // namespace onnxscope::rewrite
