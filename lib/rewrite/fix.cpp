#include "lib/rewrite/fix.hpp"

#include <algorithm>

#include "lib/rewrite/passes.hpp"
#include "lib/symbolic/printer.hpp"

namespace onnxscope::rewrite {
namespace {

std::vector<std::string> conditions_of(const Analysis& analysis, const ShapeOptions& shapes) {
  std::vector<std::string> conditions = shapes.values;
  for (const Constraint& constraint : analysis.constraints) {
    if (constraint.reason.kind != ConstraintKind::Required) conditions.push_back(to_string(constraint.holds));
  }
  return conditions;
}

}  // namespace

Fixed fix(const Model& model, const InferRules& rules, const FixOptions& options) {
  PassContext context{.rules = rules, .shapes = options.shapes};
  context.shapes.shapes.clear();
  context.shapes.dims.clear();
  Fixed fixed{.before = context.analyze(pin_sizes(model, options.shapes, context))};
  if (!options.inputs.empty() || !options.outputs.empty()) {
    Model part = cut(fixed.before, options.inputs, options.outputs, context);
    const auto is_same = [](const Declaration& a, const Declaration& b) { return a.tensor == b.tensor; };
    // The other options speak of the old inputs.
    if (!std::ranges::equal(part.graph.inputs, model.graph.inputs, is_same)) context.shapes = {};
    fixed.before = context.analyze(std::move(part));
  }
  if (fixed.before.analysis.failure) return fixed;

  fixed.conditions = conditions_of(fixed.before.analysis, context.shapes);
  Snapshot snapshot = clean(fixed.before, context);
  if (options.place) {
    fixed.placement_before = options.place(fixed.before.analysis);
    fixed.placement_after = options.place(snapshot.analysis);
    fixed.skipped = improve(snapshot, *fixed.placement_after, options.place, context);
  }
  fixed.after = std::move(snapshot);
  fixed.changes = std::move(context.changes);
  return fixed;
}

}  // namespace onnxscope::rewrite
