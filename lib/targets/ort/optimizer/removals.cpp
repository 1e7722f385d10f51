// Nodes that go without a trace: constants, no-ops, duplicates and the arithmetic of a Reshape.
#include <algorithm>
#include <array>
#include <bit>

#include "lib/targets/ort/optimizer/passes.hpp"
#include "lib/check/restriction.hpp"
#include "lib/model/io/encode.hpp"
#include "lib/profile/cost_rule.hpp"

namespace onnxscope::optimizer {
namespace {

constexpr Wide kMaxFoldedBytes = Wide{1} << 30U;
// Constants up to this size are shared if their contents are equal.
constexpr int64_t kMaxSharedConstant = 8;

bool is_random(const Op& op) {
  return op.node->op.starts_with("Random") || op.is_any_of({"Bernoulli", "Dropout", "Multinomial"});
}

bool inline_branch(Context& context, Op& op) {
  if (!context.is_fixed(op.input(0)) || op.source->bodies.size() != 1) return false;
  const Run& taken = op.source->bodies.front();
  context.graph.bypass(op, taken.outputs);
  // The ops of its bodies follow it. Those of the other branch are blank.
  auto& ops = context.graph.ops();
  for (size_t i = op.index + 1; i < ops.size() && ops[i].parent != nullptr && ops[i].parent->index >= op.index; ++i) {
    const Op* top = &ops[i];
    while (top->parent != &op) top = top->parent;
    if (top->is_blank() && ops[i].status == Status::Supported) context.graph.fold(ops[i]);
  }
  return true;
}

/// DequantizeLinear is kept for the fusions that need it, unless the result is quantised again at once.
bool is_requantized(const Context& context, const Op& op) {
  const Op* next = context.graph.sole_reader(op.output(0));
  const Op* last = next != nullptr && next->inputs.size() == 1 ? context.graph.sole_reader(next->output(0)) : nullptr;
  return last != nullptr && last->is("QuantizeLinear");
}

bool is_too_large(const Tensor* output) {
  const auto bytes = output != nullptr ? byte_size(output->value) : std::nullopt;
  return bytes && bytes->number() > kMaxFoldedBytes;
}

bool is_whole_slice(const Context& context, const Op& op) {
  const auto bounds = [&](std::string_view attribute, size_t index) -> std::optional<std::vector<double>> {
    if (op.node->find(attribute) == nullptr) return context.numbers(op.input(index));
    const std::vector<int64_t> listed = op.node->integers(attribute);
    return std::vector<double>(listed.begin(), listed.end());
  };
  const auto starts = bounds("starts", 1);
  const auto ends = bounds("ends", 2);
  const auto steps = op.input(4) != nullptr ? context.numbers(op.input(4)) : std::vector<double>();
  return starts && ends && steps && all_are(*starts, 0) && all_are(*ends, 0x1p63) && all_are(*steps, 1);
}

/// For x + 0, x - 0, x * 1 and x / 1.
const Tensor* unchanged_operand(Context& context, const Op& op) {
  const double neutral = op.is_any_of({"Add", "Sub"}) ? 0 : 1;
  for (size_t i = op.is_any_of({"Add", "Mul"}) ? 0 : 1; i < 2; ++i) {
    if (context.scalar(op.input(i)) != neutral) continue;
    const Shape* other = context.shapes.find(op.input(1 - i));
    if (other != nullptr && other->rank() >= op.inputs[i]->value.shape->rank()) return op.inputs[1 - i];
  }
  return nullptr;
}

/// The input that the op only passes on, or null.
const Tensor* passed_on(Context& context, const Op& op) {
  if (op.is_any_of({"Add", "Div", "Mul", "Sub"})) return unchanged_operand(context, op);
  const Tensor* input = op.input(0);
  if (input == nullptr) return nullptr;
  const Value& result = op.output(0)->value;
  bool is_copy = op.is("Identity");
  if (op.is("Dropout")) is_copy = !context.graph.is_used(op.output(1));
  if (op.is("Cast")) is_copy = result.dtype != DataType::Unknown && result.dtype == input->value.dtype;
  if (op.is("Slice")) is_copy = is_whole_slice(context, op);
  if (op.is("Expand")) {
    is_copy =
        context.is_fixed(op.input(1)) && context.shapes.find(input) != nullptr && input->value.shape == result.shape;
  }
  return is_copy ? input : nullptr;
}

void append_bytes(std::string& key, const auto& value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(value)>>(value);
  key.append(bytes.data(), bytes.size());
}

/// Equal for ops that compute the same.
std::string computation_of(const Context& context, const Op& op) {
  std::string key = op.node->qualified_op();
  append_bytes(key, std::array{op.owner() != nullptr ? op.owner()->index : SIZE_MAX, op.outputs.size()});
  for (const Tensor* input : op.inputs) {
    const auto count =
        context.is_fixed(input) && input->value.shape ? input->value.shape->numel().constant() : std::nullopt;
    const auto numbers = count && *count <= kMaxSharedConstant ? context.numbers(input) : std::nullopt;
    key += numbers ? '=' : '@';
    if (numbers) {
      append_bytes(key, input->value.dtype);
      append_bytes(key, std::array{input->value.shape->rank(), *count});
      for (const double number : *numbers) append_bytes(key, number);
    } else {
      append_bytes(key, input != nullptr ? input->index : UINT32_MAX);
    }
  }
  for (const Attribute& attribute : op.node->attributes) key += encode_attribute(attribute);
  return key;
}

/// Whether it is Unsqueeze(Gather(Shape(x), position)), for an x of the same shape as `data`.
bool copies_dim(Context& context, const Tensor* entry, const Tensor* data, size_t position) {
  const auto made_by = [&](const Tensor* tensor, std::string_view name) {
    const Op* op = context.graph.producer(tensor);
    return op != nullptr && op->is(name) ? op : nullptr;
  };
  const Op* unsqueeze = made_by(entry, "Unsqueeze");
  const Op* gather = unsqueeze != nullptr ? made_by(unsqueeze->input(0), "Gather") : nullptr;
  const Op* shape = gather != nullptr ? made_by(gather->input(0), "Shape") : nullptr;
  return shape != nullptr && shape->node->integer("start", 0) == 0 && shape->node->find("end") == nullptr &&
         context.scalar(gather->input(1)) == position && context.shapes.are_equal(shape->input(0), data);
}

}  // namespace

bool fold_constants(Context& context, Op& op) {
  if (op.is("If")) return inline_branch(context, op);
  const auto is_fixed = [&](const Tensor* input) { return input == nullptr || context.is_fixed(input); };
  if (op.is("Shape") && context.shapes.is_static(op.input(0))) {
    context.graph.fold(op);
    context.graph.remove_if_unused(op.input(0));
    return true;
  }
  if (!std::ranges::all_of(op.inputs, is_fixed) || is_random(op) || op.node->has_bodies()) return false;
  if (op.node->op == "DequantizeLinear" && !is_requantized(context, op)) return false;
  if (op.output(0)->value.kind != ValueKind::Tensor || std::ranges::any_of(op.outputs, is_too_large)) return false;
  if (!context.options.has_cpu_kernel(op)) return false;
  context.graph.fold(op);
  return true;
}

bool remove_no_op(Context& context, Op& op) {
  const Tensor* input = passed_on(context, op);
  if (input == nullptr) return false;
  // The model's outputs keep their names, which an Identity can hand to the node before it.
  const bool hands_over = op.is("Identity") && context.graph.producer(input) != nullptr &&
                          context.graph.sole_reader(input) == &op && context.graph.reads(op.output(0)).empty();
  if (context.graph.is_output(op.output(0)) && !hands_over) return false;
  context.graph.bypass(op, {input});
  return true;
}

bool remove_duplicate(Context& context, Op& op) {
  const auto is_its_alone = [&](const Tensor* input) {
    return !context.graph.is_constant(input) && context.graph.sole_reader(input) == &op;
  };
  if (std::ranges::any_of(op.inputs, is_its_alone) || is_random(op) || op.node->has_bodies()) return false;
  if (op.node->op == "DequantizeLinear") return false;  // each reader gets its own anyway
  const auto [first, is_new] = context.computations.try_emplace(computation_of(context, op), &op);
  const auto is_output = [&](const Tensor* output) { return output == nullptr || context.graph.is_output(output); };
  if (is_new || first->second->is_removed() || std::ranges::any_of(op.outputs, is_output)) return false;
  if (std::ranges::count(first->second->outputs, nullptr) > 0) return false;
  context.graph.bypass(op, first->second->outputs);
  return true;
}

/// A target shape becomes a constant with 0 for each dim that is copied in place, and -1 for one other.
bool fuse_reshape(Context& context, Op& op) {
  if (!op.is("Reshape") || op.node->flag("allowzero")) return false;
  Op* concat = context.exclusive(op.input(1), "Concat");
  if (concat == nullptr) return false;
  size_t position = 0;
  int64_t inferred = 0;
  for (const Tensor* entry : concat->inputs) {
    if (const auto numbers = context.numbers(entry)) {
      position += numbers->size();
      inferred += std::ranges::count(*numbers, -1);
      continue;
    }
    if (entry == nullptr || entry->value.shape != Shape{1}) return false;
    if (!copies_dim(context, entry, op.input(0), position++)) ++inferred;
  }
  if (inferred > 1) return false;
  context.graph.fold(*concat);
  for (const Tensor* entry : concat->inputs) context.graph.remove_if_unused(entry);
  return true;
}

}  // namespace onnxscope::optimizer
