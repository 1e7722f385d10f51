// Sequences and optionals.
#include <algorithm>

#include "inference_rules/rules.hpp"
#include "inference_rules/shared/containers.hpp"
#include "inference_rules/shared/contents.hpp"
#include "inference_rules/shared/shapes.hpp"

namespace onnxscope::rules {
namespace {

/// An input as an item: with its small contents read, since nothing will know where they are stored.
Value item_of(InferContext& n, size_t index) {
  if (is_integer(n.dtype(index))) n.elements(index);
  return n.input(index);
}

/// Input `index` counted from the front. It may be `slack` past the last item, which is also its default.
Dim position(InferContext& n, size_t index, const Dim& length, int64_t slack) {
  const Dim given = n.has_input(index) ? n.integer(index) : length - 1 + slack;
  if (!depends_on_data(given))
    n.require(given >= -length && given < length + slack, "the position must lie within the sequence");
  return given + length * indicator(given < 0);
}

void sequence_empty(InferContext& n) {
  n.set_output(0, make_sequence(type_attribute(n, "dtype", DataType::Float), std::vector<Value>()));
}

void sequence_construct(InferContext& n) {
  std::vector<Value> items;
  for (size_t i = 0; i < n.input_count(); ++i) items.push_back(item_of(n, i));
  n.set_output(0, make_sequence(n.dtype(0), std::move(items)));
}

void sequence_insert(InferContext& n) {
  const Sequence& old = sequence_of(n, 0);
  const auto at = position(n, 2, old.length, 1).constant();
  if (old.items && at && std::ssize(*old.items) < kMaxListedSequenceLength) {
    std::vector<Value> items = *old.items;
    items.insert(items.begin() + *at, item_of(n, 1));
    n.set_output(0, make_sequence(n.dtype(1), std::move(items)));
    return;
  }
  const Sequence added{.length = 1, .item_shape = partial(n.input(1).shape)};
  n.set_output(
      0, make_sequence(n.dtype(1), Sequence{.length = old.length + 1, .item_shape = common_item_shape(old, added)}));
}

void sequence_erase(InferContext& n) {
  const Sequence& old = sequence_of(n, 0);
  const auto at = position(n, 1, old.length, 0).constant();
  if (old.items && at) {
    std::vector<Value> items = *old.items;
    items.erase(items.begin() + *at);
    n.set_output(0, make_sequence(n.dtype(0), std::move(items)));
    return;
  }
  n.set_output(0, make_sequence(n.dtype(0), Sequence{.length = old.length - 1, .item_shape = old.item_shape}));
}

/// The shape of the item at a position that follows from the input sizes. The items have one rank.
Shape shape_at(const std::vector<Value>& items, const Dim& at) {
  Shape shape = items.front().shape.value();
  for (int64_t i = 1; i < std::ssize(items); ++i) {
    const Shape& previous = items[i - 1].shape.value();
    const Shape& current = items[i].shape.value();
    for (int64_t axis = 0; axis < shape.rank(); ++axis) {
      shape[axis] += indicator(at >= i) * (current[axis] - previous[axis]);
    }
  }
  return shape;
}

void sequence_at(InferContext& n) {
  n.set_dtype(0, n.dtype(0));
  const Sequence& sequence = sequence_of(n, 0);
  const Dim at = position(n, 1, sequence.length, 0);
  if (sequence.items && at.is_constant()) {
    n.set_output(0, sequence.items->at(at.offset()));
    return;
  }
  if (sequence.items && !sequence.items->empty() && sequence.item_shape && !depends_on_data(at)) {
    n.set_shape(0, shape_at(*sequence.items, at));
  } else {
    n.set_output(0, any_item(n, n.input(0)));
  }
  if (auto& shape = n.output(0).shape; shape && sequence.chunks) {
    const auto& [axis, size, total] = *sequence.chunks;
    (*shape)[axis] = clamp(total - at * size, 0, size);
  }
  if (const auto& shape = n.output(0).shape; shape && sequence.uniform_integer && trackable_sizes(shape)) {
    n.set_elements(0, Elements(shape->numel().offset(), *sequence.uniform_integer));
  }
}

void sequence_length(InferContext& n) {
  n.set_shape(0, {});
  n.output(0).origin = std::min(n.input(0).origin, Origin::Shapes);
  n.set_elements(0, {sequence_of(n, 0).length});
}

/// The part of input 0 that has this size on the axis, from `first` on.
Value part_of(InferContext& n, int64_t axis, const Dim& first, const Dim& size) {
  const Shape& x = n.shape(0);
  const bool keeps_axis = n.has_input(1) || n.node().flag("keepdims", true);
  Value part = Value::tensor(n.dtype(0), keeps_axis ? x.with(axis, size) : x.without(axis));
  part.origin = n.input(0).origin;
  const auto sizes = trackable_sizes(x.with(axis, size));
  const bool is_inside = first.is_constant() && surely(first + size <= x[axis]);
  const Elements* whole = sizes && is_inside ? n.elements(0) : nullptr;
  if (whole == nullptr) return part;
  Elements elements;
  for_each_index(*sizes, [&](Index index) {
    index[axis] += first.offset();
    elements.push_back(whole->at(position_of(index, x)));
  });
  part.elements = std::make_shared<const Elements>(std::move(elements));
  return part;
}

std::vector<Value> listed_parts(InferContext& n, int64_t axis) {
  std::vector<Value> items;
  Dim total;
  for (const Dim& size : as_sizes(n, n.integers(1))) {
    items.push_back(part_of(n, axis, total, size));
    total += size;
  }
  n.require_equal(total, n.shape(0)[axis], "the parts must add up to the whole");
  return items;
}

/// Parts of one size, of which the last may be shorter.
Value equal_parts(InferContext& n, int64_t axis, const Dim& size, const Dim& count) {
  const Dim total = n.shape(0)[axis];
  if (const auto listed = simplify(count).constant(); listed && *listed <= kMaxListedSequenceLength) {
    std::vector<Value> items;
    for (int64_t i = 0; i < *listed; ++i) items.push_back(part_of(n, axis, i * size, min(size, total - i * size)));
    return make_sequence(n.dtype(0), std::move(items));
  }
  Sequence sequence{.length = count, .item_shape = partial(part_of(n, axis, 0, size).shape)};
  if (sequence.item_shape && !surely(equal(count * size, total)) && !surely(divides(size, total))) {
    (*sequence.item_shape)[axis].reset();
    sequence.chunks = Chunks{.axis = axis, .size = size, .total = total};
  }
  return make_sequence(n.dtype(0), std::move(sequence));
}

Value split_into_parts(InferContext& n) {
  const int64_t axis = n.axis(n.node().integer("axis", 0), n.shape(0).rank());
  const Dim total = n.shape(0)[axis];
  if (!n.has_input(1) || n.shape(1).rank() == 0) {
    const Dim size = n.has_input(1) ? n.integer(1) : 1;
    n.require(size >= 1, "the size of a part must be positive");
    return equal_parts(n, axis, size, ceil_div(total, size));
  }
  const auto size = uniform_integer(n, 1);
  if (!size || !surely(*size >= 1)) return make_sequence(n.dtype(0), listed_parts(n, axis));
  const Dim count = n.shape(1).numel();
  n.require_equal(count * *size, total, "the parts must add up to the whole");
  return equal_parts(n, axis, *size, count);
}

void split_to_sequence(InferContext& n) {
  Value parts = split_into_parts(n);
  Sequence sequence = *parts.sequence;
  if (is_integer(n.dtype(0))) sequence.uniform_integer = uniform_integer(n, 0);
  parts.sequence = std::make_shared<const Sequence>(std::move(sequence));
  n.set_output(0, std::move(parts));
}

void join_listed_items(InferContext& n, const std::vector<Value>& items, int64_t axis, bool stacks) {
  std::vector<Shape> parts;
  Elements joined;
  for (const Value& item : items) {
    if (!item.shape) n.give_up(item);
    parts.push_back(stacks ? item.shape->before(axis) + Shape{1} + item.shape->from(axis) : *item.shape);
    if (item.elements) joined.insert(joined.end(), item.elements->begin(), item.elements->end());
  }
  const Shape out = concat_shape(n, parts, axis);
  n.set_shape(0, out);
  if (axis == 0 && out.numel() == joined.size() && trackable_sizes(out)) n.set_elements(0, std::move(joined));
}

void concat_from_sequence(InferContext& n) {
  n.set_dtype(0, n.dtype(0));
  const Sequence& sequence = sequence_of(n, 0);
  n.require(sequence.length >= 1, "the sequence must not be empty");
  const Value item = any_item(n, n.input(0));
  if (!item.shape || !sequence.item_shape) n.give_up(item);
  const bool stacks = n.node().flag("new_axis");
  const Shape& x = *item.shape;
  const int64_t axis = n.axis(n.node().integer("axis"), x.rank() + (stacks ? 1 : 0));
  if (sequence.items) {
    join_listed_items(n, *sequence.items, axis, stacks);
  } else if (stacks) {
    n.set_shape(0, x.before(axis) + Shape{sequence.length} + x.from(axis));
  } else if (sequence.chunks && sequence.chunks->axis == axis) {
    n.set_shape(0, x.with(axis, sequence.chunks->total));
  } else {
    const bool uniform = (*sequence.item_shape)[axis].has_value();
    n.set_shape(0, x.with(axis, uniform ? x[axis] * sequence.length
                                        : n.data_dim("joined", "the total size of items that differ", 0, {})));
  }
}

void optional(InferContext& n) {
  if (n.has_input(0)) {
    n.set_output(0, n.input(0));
  } else {
    const DeclaredType& type = n.node().type("type");
    n.set_output(0, {.kind = type.kind, .dtype = type.dtype});
  }
  n.output(0).present = n.has_input(0) ? Truth::Yes : Truth::No;
}

void optional_has_element(InferContext& n) {
  n.set_shape(0, {});
  const Truth present = n.has_input(0) ? n.input(0).present.value_or(Truth::Yes) : Truth::No;
  const bool may_be_optional = n.has_input(0) && !n.input(0).present && n.input(0).cause;
  if (present != Truth::Unknown && !may_be_optional) n.set_elements(0, {Dim(present == Truth::Yes)});
}

void optional_get_element(InferContext& n) {
  if (n.input(0).present == Truth::No) n.fail("the optional must not be empty");
  n.set_output(0, n.input(0));
  n.output(0).present.reset();
}

}  // namespace

void add_sequence_rules(InferRules& rules) {
  rules.add({"SequenceEmpty"}, sequence_empty);
  rules.add({"SequenceConstruct"}, sequence_construct);
  rules.add({"SequenceInsert"}, sequence_insert);
  rules.add({"SequenceErase"}, sequence_erase);
  rules.add({"SequenceAt"}, sequence_at);
  rules.add({"SequenceLength"}, sequence_length);
  rules.add({"SplitToSequence"}, split_to_sequence);
  rules.add({"ConcatFromSequence"}, concat_from_sequence);
  rules.add({"Optional"}, optional);
  rules.add({"OptionalHasElement"}, optional_has_element);
  rules.add({"OptionalGetElement"}, optional_get_element);
}

}  // namespace onnxscope::rules
