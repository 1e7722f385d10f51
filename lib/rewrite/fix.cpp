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
  std::vector<Change> changes;
  Workshop shop{.rules = rules, .shapes = options.shapes, .changes = changes};
  shop.shapes.shapes.clear();
  shop.shapes.dims.clear();
  Fixed fixed{.before = shop.stage(pin_sizes(model, options.shapes, shop))};
  if (!options.inputs.empty() || !options.outputs.empty()) {
    Model part = cut(fixed.before, options.inputs, options.outputs, shop);
    const auto is_same = [](const Declaration& a, const Declaration& b) { return a.tensor == b.tensor; };
    // The other options speak of the old inputs.
    if (!std::ranges::equal(part.graph.inputs, model.graph.inputs, is_same)) shop.shapes = {};
    fixed.before = shop.stage(std::move(part));
  }
  if (fixed.before.analysis.failure) return fixed;

  fixed.conditions = conditions_of(fixed.before.analysis, shop.shapes);
  Stage stage = clean(fixed.before, shop);
  if (options.place) {
    fixed.placement_before = options.place(fixed.before.analysis);
    fixed.placement_after = options.place(stage.analysis);
    improve(stage, *fixed.placement_after, options, shop, fixed.skipped);
  }
  fixed.after = std::move(stage);
  fixed.changes = std::move(changes);
  return fixed;
}

}  // namespace onnxscope::rewrite
