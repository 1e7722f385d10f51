#include "lib/rewrite/fix.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "lib/model/io/external_data.hpp"
#include "lib/rewrite/cut.hpp"
#include "lib/rewrite/passes.hpp"
#include "lib/rewrite/rewrite.hpp"
#include "lib/support/error.hpp"
#include "lib/symbolic/printer.hpp"

namespace onnxscope::rewrite {
namespace {

/// Runtimes do not enforce that dims with one name are equal, and some exporters give every open dim the same.
void add_shared_names(const Model& model, Log& log) {
  std::map<std::string, int> counts;
  for (const Declaration& input : model.graph.inputs) {
    for (const DeclaredDim& dim : input.type.shape.value_or(std::vector<DeclaredDim>())) {
      if (!dim.size && !dim.name.empty() && dim.name != "?" && dim.name != "None" && dim.name != "-1")
        ++counts[dim.name];
    }
  }
  std::erase_if(counts, [](const auto& entry) { return entry.second == 1; });
  if (counts.empty()) return;
  log.add_condition(
      fmt::format("input dims with the same name ({}) are equal", fmt::join(std::views::keys(counts), ", ")));
}

void add_trusted_annotations(const Analysis& analysis, const InferRules& rules, Log& log) {
  for_each_step(analysis.main, [&](const Step& step) {
    if (rules.find(*step.node) != nullptr || !step.bodies.empty()) return;
    const auto has_shape = [](const Tensor* output) { return output != nullptr && output->value.shape; };
    if (std::ranges::none_of(step.outputs, has_shape)) return;
    log.add_condition(fmt::format("the file states the outputs of {} correctly", step.node->qualified_op()));
  });
}

void add_conditions(const Analysis& analysis, PassContext& context) {
  for (const std::string& value : context.shapes.values) context.log.add_condition(value);
  for (const Constraint& constraint : analysis.constraints) {
    if (constraint.reason.kind != ConstraintKind::Required) context.log.add_condition(to_string(constraint.holds));
  }
  add_shared_names(*analysis.model, context.log);
  add_trusted_annotations(analysis, context.rules, context.log);
}

Snapshot with_requested_file(Snapshot snapshot, const FixOptions& options, PassContext& context) {
  if (options.embed_weights && !snapshot.model->data_files.empty()) {
    snapshot = context.analyze(with_embedded_weights(*snapshot.model));
    context.log.changes.push_back({"embed-weights", kWholeModel, "now holds its weights"});
  }
  const auto current = snapshot.model->opsets.find("");
  if (!options.opset || current == snapshot.model->opsets.end() || current->second == *options.opset) return snapshot;
  if (current->second < *options.opset) {
    throw InputError(fmt::format("--opset {}: the model has opset {}, and an opset is only lowered", *options.opset,
                                 current->second));
  }
  try {
    return lower_opset(snapshot, *options.opset, Decomposing::On, context);
  } catch (const NotApplicable& refusal) {
    throw InputError(fmt::format("--opset {}: {}", *options.opset, refusal.what()));
  }
}

/// The versions may have been lowered in several steps, of which only the last is news.
void drop_earlier_versions(std::vector<Change>& changes) {
  const auto last = std::ranges::find(changes | std::views::reverse, "opset", &Change::id);
  if (last == changes.rend()) return;
  const auto is_version = [](const Change& change) { return change.id == "opset" || change.id == "ir-version"; };
  const auto earlier = std::ranges::remove_if(changes.begin(), std::prev(last.base()), is_version);
  changes.erase(earlier.begin(), earlier.end());
}

/// Merges nodes unless the target then does worse.
Placed merged_for(const Judge& judge, Snapshot snapshot, PassContext& context) {
  Placed plain = judge.placed(std::move(snapshot));
  PassContext trial = context.with_empty_log();
  auto cleaned = try_cleaning(plain.snapshot, trial, Merging::On);
  if (!cleaned) return plain;
  Placed merged = judge.placed(std::move(*cleaned));
  if (plain.score < merged.score) return plain;
  context.log.append(std::move(trial.log));
  return merged;
}

}  // namespace

Fixed fix(const Model& model, const InferRules& rules, const FixOptions& options) {
  PassContext context{.rules = rules, .shapes = options.shapes};
  context.shapes.shapes.clear();
  context.shapes.dims.clear();
  Fixed fixed{.before = context.analyze(pin_sizes(model, options.shapes, context))};
  if (!options.inputs.empty() || !options.outputs.empty()) {
    Model part = cut(fixed.before.analysis, options.inputs, options.outputs, context.log);
    const auto is_same = [](const Declaration& a, const Declaration& b) { return a.tensor == b.tensor; };
    // The other options speak of the old inputs.
    if (!std::ranges::equal(part.graph.inputs, model.graph.inputs, is_same)) context.shapes = {};
    fixed.uncut = std::exchange(fixed.before, context.analyze(std::move(part)));
  }
  fixed.remaining_options = context.shapes;
  if (fixed.before.analysis.failure) return fixed;

  add_conditions(fixed.before.analysis, context);
  Snapshot snapshot = clean(tidy_declarations(fixed.before, context), context);
  if (options.strip_quantization) {
    snapshot = clean(context.analyze(strip_quantization(snapshot.analysis, fixed.scales, context.log)), context);
  }
  snapshot = with_requested_file(std::move(snapshot), options, context);
  if (options.judge) {
    fixed.placement_before = options.judge->place(fixed.original().analysis);
    Placed placed = merged_for(*options.judge, std::move(snapshot), context);
    fixed.skipped = adapt_to_target(placed, *options.judge, context);
    fixed.placement_after = std::move(placed.placement);
    fixed.after = std::move(placed.snapshot);
  } else {
    fixed.after = clean(std::move(snapshot), context, Merging::On);
  }
  drop_earlier_versions(context.log.changes);
  if (context.log.changes.empty()) context.log.conditions.clear();
  fixed.log = std::move(context.log);
  return fixed;
}

}  // namespace onnxscope::rewrite
