#include "inference_rules/shared/containers.hpp"

#include <fmt/format.h>

namespace onnxscope::rules {

const Sequence& sequence_of(InferContext& n, size_t index) {
  const Value& value = n.input(index);
  if (!value.sequence && value.cause) n.give_up(value);
  if (!value.sequence) n.fail(fmt::format("input {} must be a sequence", index));
  return *value.sequence;
}

Value any_item(InferContext& n, const Value& sequence) {
  const auto& known = sequence.sequence->item_shape;
  if (!known) {
    Value item = unknown_value(n, sequence.dtype, "the items of the sequence have no common rank that is known");
    if (sequence.cause) item.cause = sequence.cause;
    return item;
  }
  Shape shape;
  for (const std::optional<Dim>& dim : *known) {
    shape.push_back(dim ? *dim : n.data_dim("item", "a dim in which the items of a sequence differ", 0, {}));
  }
  Value item = Value::tensor(sequence.dtype, shape);
  item.origin = sequence.origin;
  return item;
}

std::optional<PartialShape> common_item_shape(const Sequence& a, const Sequence& b) {
  if (a.length == 0) return b.item_shape;
  return b.length == 0 ? a.item_shape : common(a.item_shape, b.item_shape);
}

bool is_older(const Dim& dim, const Dim& marker) {
  return dim.is_constant() || dim.symbols().back()->age < marker.symbols().back()->age;
}

std::optional<PartialShape> without_younger(std::optional<PartialShape> shape, const Dim& marker) {
  if (!shape) return shape;
  for (std::optional<Dim>& dim : *shape) {
    if (dim && !is_older(*dim, marker)) dim.reset();
  }
  return shape;
}

Value unknown_value(InferContext& n, DataType dtype, std::string why) {
  return {.dtype = dtype, .origin = Origin::Data, .cause = n.cause(std::move(why))};
}

std::optional<Condition> as_condition(const Value& value) {
  const auto flag = value.sole_integer();
  return flag ? std::optional(reduce(*flag >= 1)) : std::nullopt;
}

void require_where(InferContext& n, const Condition& runs, const std::vector<Constraint>& constraints) {
  for (const Constraint& constraint : constraints) {
    const Condition guarded = !runs || constraint.holds;
    const bool required = constraint.reason.kind == ConstraintKind::Required;
    if (!required) {
      // The subgraph's output formulas depend on it, so it is listed even if it is then stricter than necessary.
      n.scope().note(reduce(guarded).only_inputs() ? guarded : constraint.holds, constraint.reason);
    } else if (!reduce(guarded).only_inputs()) {
      n.require(guarded, constraint.reason.why);
    } else if (!n.scope().require(guarded, constraint.reason)) {
      n.fail(constraint.reason.why);
    }
  }
}

}  // namespace onnxscope::rules
