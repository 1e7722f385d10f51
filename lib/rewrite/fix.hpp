// Cleans a model up and, for a target, rewrites the nodes that it does not support.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/infer/analyze.hpp"
#include "lib/rewrite/score.hpp"

namespace onnxscope::rewrite {

/// A model with its analysis. Each pass reads one of these and makes the next.
struct Snapshot {
  Snapshot(Model edited, const InferRules& rules, const ShapeOptions& options)
      : model(std::make_unique<const Model>(std::move(edited))), analysis(analyze(*model, rules, options)) {}

  std::unique_ptr<const Model> model;
  Analysis analysis;
};

struct FixOptions {
  /// Sizes that are numbers or names are written into the model. `--dim old=new` renames.
  ShapeOptions shapes;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// Missing if there is no target.
  Place place;
};

struct Change {
  std::string id;
  /// A node, an input or an output.
  std::string subject;
  std::string description;
};

struct Skipped {
  std::string node;
  std::string why;
};

struct Fixed {
  /// With the new sizes, and cut if that was asked, but otherwise as it was.
  Snapshot before;
  std::optional<Snapshot> after;  // missing if the model cannot run
  std::optional<Placement> placement_before;
  std::optional<Placement> placement_after;
  std::vector<Change> changes;
  std::vector<Skipped> skipped;
  /// What the changes rely on that the file does not state.
  std::vector<std::string> conditions;
};

/// Throws InputError. The result shares the model's file.
Fixed fix(const Model& model, const InferRules& rules, const FixOptions& options);

}  // namespace onnxscope::rewrite
