// Comparisons, Boolean operators and Where. A Boolean is a formula that is 0 or 1.
#include "inference_rules/rules.hpp"
#include "inference_rules/shared/contents.hpp"
#include "inference_rules/shared/shapes.hpp"

namespace onnxscope::rules {
namespace {

using Operands = std::span<const Element>;

Condition related(std::string_view op, const Dim& a, const Dim& b) {
  if (op == "Equal") return equal(a, b);
  if (op == "Less") return a < b;
  if (op == "Greater") return a > b;
  return op == "LessOrEqual" ? a <= b : a >= b;
}

void comparison(InferContext& n) {
  n.input(1);
  n.set_shape(0, broadcast_inputs(n));
  compute_contents(n, [&](Operands v) -> Element {
    if (std::holds_alternative<Dim>(v[0]) && std::holds_alternative<Dim>(v[1])) {
      return indicator(related(n.node().op, std::get<Dim>(v[0]), std::get<Dim>(v[1])));
    }
    const auto order = real::compare(v[0], v[1], n.dtype(0));
    if (!order) return UnknownElement();
    return indicator(related(n.node().op, n.accept(*order), 0));
  });
}

void connective(InferContext& n) {
  n.input(1);
  n.set_shape(0, broadcast_inputs(n));
  compute_contents(n, [&](Operands v) -> Element {
    const Dim* a = std::get_if<Dim>(&v[0]);
    const Dim* b = std::get_if<Dim>(&v[1]);
    if (a == nullptr || b == nullptr) return UnknownElement();
    if (n.node().op == "Xor") return abs(*a - *b);
    return n.node().op == "And" ? min(*a, *b) : max(*a, *b);
  });
}

void negation(InferContext& n) {
  same_shape(n);
  compute_contents(n, [](Operands v) { return subtract(Dim(1), v[0], DataType::Int64); });
}

void where(InferContext& n) {
  n.input(2);
  n.set_shape(0, broadcast_inputs(n));
  for (const size_t choice : {1, 2}) {
    // masked_fill gives the padding a position of its own.
    const auto& positions = n.input(choice).extent;
    if (positions && positions->holds_without_padding && uniform_integer(n, 3 - choice)) n.output(0).extent = positions;
  }
  compute_contents(n, [&](Operands v) -> Element {
    const Dim* chosen = std::get_if<Dim>(&v[0]);
    if (chosen == nullptr) return UnknownElement();
    if (chosen->is_constant()) return *chosen != 0 ? v[1] : v[2];
    if (std::holds_alternative<Dim>(v[1]) && std::holds_alternative<Dim>(v[2])) {
      return select(*chosen >= 1, std::get<Dim>(v[1]), std::get<Dim>(v[2]));
    }
    const DataType type = n.dtype(1);
    return add(v[2], multiply(real::from_integer(*chosen, type), subtract(v[1], v[2], type), type), type);
  });
}

}  // namespace

void add_logic_rules(InferRules& rules) {
  rules.add({"Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"}, comparison);
  rules.add({"And", "Or", "Xor"}, connective);
  rules.add({"Not"}, negation);
  rules.add({"Where"}, where);
}

}  // namespace onnxscope::rules
