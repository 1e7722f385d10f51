// What helps on every runtime: less shape arithmetic, and no nodes that do nothing.
#include <algorithm>
#include <unordered_set>

#include "lib/graph/cleanup.hpp"
#include "lib/graph/fragment.hpp"
#include "lib/infer/annotations.hpp"
#include "lib/model/io/encode.hpp"
#include "lib/rewrite/builders.hpp"
#include "lib/rewrite/passes.hpp"

namespace onnxscope::rewrite {
namespace {

// One round can make an operand a constant that the next can read.
constexpr int kMaxCleaningRounds = 4;
// Before this version, every initializer had to be listed as an input.
constexpr int64_t kFirstIrWithUnlistedInitializers = 4;

/// The raw data of its output, if the op is to become an initializer.
std::optional<std::string> folded_contents(const NodeView& node) {
  const Tensor* output = node.output();
  if (node.op().outputs.size() != 1 || node.graph().use_count(output) == 0 || node.graph().is_output(output))
    return std::nullopt;
  if (node.is_any_of({"Constant", "DequantizeLinear", "Identity", "QuantizeLinear"})) return std::nullopt;
  return computed_contents(output->value);
}

/// Whether a list, given as an attribute or as a stored input, has no other entry than `value`.
bool holds_only(const NodeView& node, std::string_view attribute, size_t index, double value) {
  if (!node.has_input(index)) return all_are(node.list(attribute), value);
  const auto numbers = node.input(index)->value.stored != nullptr ? node.numbers(index) : std::nullopt;
  return numbers && all_are(*numbers, value);
}

bool copies_its_input(const NodeView& node) {
  if (!node.has_input(0) || !node.has_output(0)) return false;
  const Value& x = node.input()->value;
  const Value& y = node.output()->value;
  if (node.is("Identity")) return true;
  if (node.is("Dropout")) return holds_only(node, "training_mode", 2, 0) && !node.graph().is_used(node.output(1));
  if (node.is_any_of({"Cast", "CastLike"}))
    return x.dtype == y.dtype && x.dtype != DataType::Unknown && bit_width(x.dtype) != 8;
  if (node.is_any_of({"Concat", "Max", "Mean", "Min", "Sum"})) return node.op().inputs.size() == 1;
  if (!x.shape || x.shape != y.shape) return false;
  if (node.is("Pad")) return node.opset() >= 2 && holds_only(node, "pads", 1, 0);
  if (node.is("Slice")) return holds_only(node, "steps", 4, 1);
  if (node.is("Transpose"))
    return node.node().find("perm") != nullptr && std::ranges::is_sorted(node.node().integers("perm"));
  return node.is_any_of({"Expand", "Flatten", "Reshape", "Squeeze", "Tile"});
}

class Cleaner {
 public:
  Cleaner(const Analysis& analysis, std::vector<Change>& changes)
      : analysis_(analysis), graph_(analysis), changes_(changes) {}

  Model run() && {
    list_initializer_inputs();
    const std::unordered_set<TensorId> stale = find_stale_annotations();
    complete_outputs();
    for (Op& op : graph_.live_ops()) {
      if (op.owner() == nullptr && !fold(op) && !bypass(op)) give_constant_target(op);
    }
    for (const Op* op : remove_dead_code(graph_))
      changes_.push_back({"unused", op->node->name, "removed as dead code"});

    Model model = to_model(graph_);
    model.ir_version = std::max(model.ir_version, kFirstIrWithUnlistedInitializers);
    for (Initializer& initializer : model.graph.initializers) initializer.is_listed_as_input = false;
    std::erase_if(model.graph.annotations,
                  [&](const Declaration& annotation) { return stale.contains(annotation.tensor); });
    model.graph.stray_annotations.clear();
    return model;
  }

 private:
  void list_initializer_inputs() {
    for (const Initializer& initializer : graph_.model().graph.initializers) {
      if (!initializer.is_listed_as_input) continue;
      changes_.push_back({"initializer-input", std::string(graph_.model().name_of(initializer.tensor)),
                          "removed from the list of inputs"});
    }
  }

  std::unordered_set<TensorId> find_stale_annotations() {
    std::unordered_set<TensorId> annotated;
    for (const Declaration& annotation : graph_.model().graph.annotations) annotated.insert(annotation.tensor);
    std::unordered_set<TensorId> stale;
    for (const StaleAnnotation& annotation : stale_annotations(analysis_)) {
      if (!annotated.contains(annotation.tensor->id)) continue;
      stale.insert(annotation.tensor->id);
      changes_.push_back({"stale-annotation", analysis_.path(*annotation.tensor), "its wrong annotation was removed"});
    }
    return stale;
  }

  /// ONNX's checker needs a type and a rank for each output.
  void complete_outputs() {
    std::vector<Port> outputs = graph_.subgraphs().front().outputs;
    for (auto& [tensor, type] : outputs) {
      if (type.shape || !tensor->value.shape || !tensor->value.is_resolved()) continue;
      type = declared_type(tensor->value);
      changes_.push_back({"output-type", std::string(graph_.name_of(tensor)), "given the shape that the file lacked"});
    }
    graph_.set_model_outputs(std::move(outputs));
  }

  bool fold(Op& op) {
    const auto raw = folded_contents({graph_, op});
    if (!raw) return false;
    graph_.fold(op, *raw);
    changes_.push_back({"fold", op.node->name, "folded into a constant"});
    return true;
  }

  /// What a subgraph reads keeps its name, because the subgraph may use the other name for a tensor of its own.
  bool bypass(Op& op) {
    if (!copies_its_input({graph_, op}) || !remove_no_op(graph_, op, op.input(0), FixedNames::OutputsAndCaptures))
      return false;
    changes_.push_back({"no-op", op.node->name, "removed as a no-op"});
    return true;
  }

  void give_constant_target(Op& op) {
    if (!op.is("Reshape") || op.input(1) == nullptr || op.output(0) == nullptr) return;
    const Value& target = op.input(1)->value;
    const auto& shape = op.output(0)->value.shape;
    if (target.stored != nullptr || target.origin == Origin::Data || !shape || computed_contents(target)) return;
    const auto entries = constant_target(op.input(0)->value.shape, *shape);
    if (!entries) return;
    const Integers dims = {std::ssize(*entries)};
    const std::string raw = raw_integers(DataType::Int64, *entries);
    graph_.set_input(op, 1, graph_.add_initializer(op, op.node->name + "_shape", DataType::Int64, dims, raw));
    if (op.node->flag("allowzero")) graph_.remove_attribute(op, "allowzero");
    changes_.push_back({"constant-shape", op.node->name, "given a constant shape"});
  }

  const Analysis& analysis_;
  EditableGraph graph_;
  std::vector<Change>& changes_;
};

}  // namespace

Snapshot clean(const Snapshot& snapshot, PassContext& context) {
  size_t listed = context.changes.size();
  Snapshot cleaned = context.analyze(Cleaner(snapshot.analysis, context.changes).run());
  for (int round = 1; round < kMaxCleaningRounds && listed < context.changes.size(); ++round) {
    listed = context.changes.size();
    Model model = Cleaner(cleaned.analysis, context.changes).run();
    if (listed < context.changes.size()) cleaned = context.analyze(std::move(model));
  }
  return cleaned;
}

bool is_cleaned_away(const EditableGraph& graph, const Op& op) {
  if (folded_contents({graph, op})) return true;
  return copies_its_input({graph, op}) && can_remove_no_op(graph, op, op.input(0), FixedNames::OutputsAndCaptures);
}

}  // namespace onnxscope::rewrite
