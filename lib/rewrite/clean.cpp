// What helps on every runtime: less shape arithmetic, and no nodes that do nothing.
#include <algorithm>
#include <numeric>

#include "lib/infer/annotations.hpp"
#include "lib/model/io/encode.hpp"
#include "lib/rewrite/passes.hpp"
#include "lib/rewrite/patch.hpp"

namespace onnxscope::rewrite {
namespace {

// One round can make an operand a constant that the next can read.
constexpr int kMaxRounds = 4;

/// As raw_data, if all of its elements are known numbers.
std::optional<std::string> known_contents(const Value& value) {
  using enum DataType;
  const DataType dtype = value.dtype;
  if (!value.elements || !value.shape || !value.shape->sizes() || value.origin == Origin::Data || value.present)
    return std::nullopt;
  Integers integers;
  Reals reals;
  for (const Element& element : *value.elements) {
    const Dim* dim = std::get_if<Dim>(&element);
    if (dim != nullptr && dim->is_constant()) integers.push_back(dim->offset());
    if (const auto* real = std::get_if<double>(&element)) reals.push_back(*real);
  }
  const size_t count = value.elements->size();
  if ((dtype == Int64 || dtype == Int32 || dtype == Bool) && integers.size() == count)
    return raw_integers(dtype, integers);
  if ((dtype == Float || dtype == Double) && reals.size() == count) return raw_reals(dtype, reals);
  return std::nullopt;
}

class Cleaner {
 public:
  Cleaner(const Stage& stage, std::vector<Change>& changes)
      : stage_(stage),
        changes_(changes),
        draft_(*stage.model),
        reader_(*stage.model),
        uses_(count_uses(*stage.model)),
        stands_for_(uses_.size()),
        has_fixed_name_(uses_.size()) {
    std::iota(stands_for_.begin(), stands_for_.end(), 0);
    for (const Declaration& output : graph().outputs) has_fixed_name_[output.tensor] = true;
    // Bodies are kept byte for byte, with the names that they read.
    for (const Node& node : graph().nodes) {
      for (const TensorId id : node.captures) has_fixed_name_[id] = true;
    }
  }

  Model run() && {
    unlist_initializers();
    drop_stale_annotations();
    complete_outputs();
    std::vector<Node> kept;
    for (const Step* step : stage_.analysis.main.steps) {
      Node& node = graph().nodes[main_position(*step, stage_.analysis)];
      if (fold(*step) || bypass(*step)) continue;
      give_constant_target(*step, node);
      for (const TensorId id : node.outputs) {
        if (id != kNoTensor) is_written_[id] = true;
      }
      kept.push_back(std::move(node));
    }
    for (Node& node : kept) {
      for (TensorId& id : node.inputs) id = resolved(id);
      for (TensorId& id : node.outputs) id = resolved(id);
    }
    std::erase_if(graph().annotations, [&](const Declaration& old) { return resolved(old.tensor) != old.tensor; });
    graph().nodes = kept;
    draft_.remove_unused();
    list_removed(kept);
    return std::move(draft_.model);
  }

 private:
  Graph& graph() { return draft_.model.graph; }

  TensorId resolved(TensorId id) const {
    while (id < stands_for_.size() && stands_for_[id] != id) id = stands_for_[id];
    return id;
  }

  void unlist_initializers() {
    for (Initializer& initializer : graph().initializers) {
      if (!std::exchange(initializer.is_listed_as_input, false)) continue;
      changes_.push_back(
          {"initializer-input", std::string(draft_.model.name_of(initializer.tensor)), "taken off the list of inputs"});
    }
    // Before that version, every initializer had to be listed.
    draft_.model.ir_version = std::max<int64_t>(draft_.model.ir_version, 4);
  }

  void drop_stale_annotations() {
    for (const auto& [tensor, stated] : stale_annotations(stage_.analysis)) {
      if (std::erase_if(graph().annotations, [&](const Declaration& old) { return old.tensor == tensor->id; }) == 0)
        continue;
      changes_.push_back({"stale-annotation", stage_.analysis.path(*tensor), "rid of a wrong annotation"});
    }
  }

  /// ONNX's checker insists on a type and a rank for each output.
  void complete_outputs() {
    for (size_t i = 0; i < graph().outputs.size(); ++i) {
      auto& [tensor, type] = graph().outputs[i];
      const Value& value = stage_.analysis.main.outputs[i]->value;
      if (type.shape || !value.shape || !value.is_resolved()) continue;
      type = declared_type(value);
      changes_.push_back(
          {"output-type", std::string(draft_.model.name_of(tensor)), "given the shape that the file lacked"});
    }
  }

  bool fold(const Step& step) {
    const Tensor* output = step.output(0);
    if (step.outputs.size() != 1 || output == nullptr || uses_[output->id] == 0) return false;
    if (step.is_any_of({"Constant", "DequantizeLinear", "Identity", "QuantizeLinear"})) return false;
    const auto is_it = [&](const Declaration& declaration) { return declaration.tensor == output->id; };
    const auto raw = known_contents(output->value);
    if (!raw || (has_fixed_name_[output->id] && std::ranges::any_of(graph().outputs, is_it))) return false;
    graph().initializers.push_back(
        draft_.constant(output->id, output->value.dtype, output->value.shape->sizes().value(), *raw));
    changes_.push_back({"fold", step.node->name, "folded into a constant"});
    return true;
  }

  bool holds_only(const Step& step, std::string_view attribute, size_t index, int64_t value) {
    try {
      const Integers list = Patch(step, draft_, reader_, uses_).list(attribute, index);
      return std::ranges::count(list, value) == std::ssize(list);
    } catch (const Skip&) {
      return false;
    }
  }

  bool copies_its_input(const Step& step) {
    const Value& x = step.inputs[0]->value;
    const Value& y = step.outputs[0]->value;
    if (step.is("Identity")) return true;
    if (step.is("Dropout"))
      return holds_only(step, "training_mode", 2, 0) && (step.output(1) == nullptr || uses_[step.output(1)->id] == 0);
    if (step.is_any_of({"Cast", "CastLike"}))
      return x.dtype == y.dtype && x.dtype != DataType::Unknown && bit_width(x.dtype) != 8;
    if (step.is_any_of({"Concat", "Max", "Mean", "Min", "Sum"})) return step.inputs.size() == 1;
    if (!x.shape || x.shape != y.shape) return false;
    if (step.is("Pad")) return step.opset >= 2 && holds_only(step, "pads", 1, 0);
    if (step.is("Slice")) return holds_only(step, "steps", 4, 1);
    if (step.is("Transpose"))
      return step.node->find("perm") != nullptr && std::ranges::is_sorted(step.node->integers("perm"));
    return step.is_any_of({"Expand", "Flatten", "Reshape", "Squeeze", "Tile"});
  }

  bool bypass(const Step& step) {
    if (step.input(0) == nullptr || step.output(0) == nullptr || !copies_its_input(step)) return false;
    const TensorId input = resolved(step.input(0)->id);
    const TensorId output = step.output(0)->id;
    if (!has_fixed_name_[output]) {
      stands_for_[output] = input;
    } else if (is_written_[input] && !has_fixed_name_[input]) {
      stands_for_[input] = output;  // the node before it writes that name
    } else {
      return false;
    }
    changes_.push_back({"no-op", step.node->name, "removed as a no-op"});
    return true;
  }

  void give_constant_target(const Step& step, Node& node) {
    if (!step.is("Reshape") || step.input(1) == nullptr || step.output(0) == nullptr) return;
    const Value& target = step.input(1)->value;
    const auto& shape = step.output(0)->value.shape;
    if (target.stored != nullptr || target.origin == Origin::Data || !shape || known_contents(target)) return;
    const auto entries = constant_target(step.inputs[0]->value.shape, *shape);
    if (!entries) return;
    const TensorId constant = draft_.add_tensor(node.name + "_shape");
    const Integers dims = {std::ssize(*entries)};
    graph().initializers.push_back(
        draft_.constant(constant, DataType::Int64, dims, raw_integers(DataType::Int64, *entries)));
    node.inputs[1] = constant;
    if (node.flag("allowzero")) {
      node.attributes.clear();
      node.encoded = {};
    }
    changes_.push_back({"constant-shape", node.name, "given a constant shape"});
  }

  void list_removed(const std::vector<Node>& before) {
    auto next = graph().nodes.begin();
    for (const Node& node : before) {
      if (next != graph().nodes.end() && next->name == node.name) {
        ++next;
      } else {
        changes_.push_back({"unused", node.name, "removed as not needed"});
      }
    }
  }

  const Stage& stage_;
  std::vector<Change>& changes_;
  Draft draft_;
  ConstantReader reader_;
  // By TensorId.
  std::vector<int> uses_;
  std::vector<TensorId> stands_for_;
  std::vector<bool> has_fixed_name_;
  std::vector<bool> is_written_ = std::vector<bool>(uses_.size());
};

}  // namespace

Stage clean(const Stage& stage, Workshop& shop) {
  size_t listed = shop.changes.size();
  Stage cleaned = shop.stage(Cleaner(stage, shop.changes).run());
  for (int round = 1; round < kMaxRounds && std::exchange(listed, shop.changes.size()) < shop.changes.size();
       ++round) {
    cleaned = shop.stage(Cleaner(cleaned, shop.changes).run());
  }
  return cleaned;
}

}  // namespace onnxscope::rewrite
