// The passes of `fix`. Each records what it did in the context's log.
#pragma once

#include "lib/graph/editable_graph.hpp"
#include "lib/rewrite/fix.hpp"

namespace onnxscope::rewrite {

struct PassContext {
  const InferRules& rules;
  /// The user's options that are not written into the model.
  ShapeOptions shapes;
  Log log;

  Snapshot analyze(Model model) const { return {std::move(model), rules, shapes}; }
  /// For a trial, whose log is appended to this one only if it is kept.
  PassContext with_empty_log() const { return {.rules = rules, .shapes = shapes}; }
};

DeclaredType declared_type(const Value& value);

/// Writes the given sizes and names into the model's inputs, outputs and annotations.
Model pin_sizes(const Model& model, const ShapeOptions& given, PassContext& context);

/// Whether to merge nodes too, which a target may not like.
enum class Merging : uint8_t { Off, On };

/// Corrects the declarations, and gives every tensor a name that no subgraph uses too. It comes before any edit.
Snapshot tidy_declarations(const Snapshot& snapshot, PassContext& context);
/// Folds constants, inlines decided Ifs, and removes no-ops, duplicates and dead code. Nothing if it changes nothing.
std::optional<Snapshot> try_cleaning(const Snapshot& snapshot, PassContext& context, Merging merging = Merging::Off);
Snapshot clean(Snapshot snapshot, PassContext& context, Merging merging = Merging::Off);
/// Whether `clean` folds the op or removes it as a no-op.
bool is_cleaned_away(const EditableGraph& graph, const Op& op);

// Each of these three gives nothing if it changes nothing.
std::optional<Model> inline_decided_branches(const Analysis& analysis, Log& log);
std::optional<Model> inline_functions(const Model& original, Log& log);
std::optional<Model> unroll_loops(const Analysis& analysis, Log& log);

/// Whether operators that the lower opset lacks may be replaced by several nodes.
enum class Decomposing : uint8_t { Off, On };

inline constexpr int kLowestOpset = 11;
/// Throws NotApplicable, with the node that prevents it.
Snapshot lower_opset(const Snapshot& snapshot, int opset, Decomposing decomposing, PassContext& context);
/// The lowest that has the model's opset, its types and its kinds of function.
int64_t lowest_ir_version(const Analysis& analysis);
int64_t ir_version_of_opset(int opset);

/// Replaces each Q/DQ pair by its input, and each quantised weight by its floats.
Model strip_quantization(const Analysis& analysis, std::vector<TensorScale>& scales, Log& log);

/// Makes the changes that improve the model's placement. Returns what it could not help, with the reasons.
std::vector<Skipped> adapt_to_target(Placed& model, const Judge& judge, PassContext& context);
/// The part of that which rewrites nodes.
std::vector<Skipped> improve(Placed& model, const Judge& judge, PassContext& context);

}  // namespace onnxscope::rewrite
