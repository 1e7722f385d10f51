#include "inference_rules/shared/loop_state.hpp"

#include <algorithm>

#include "inference_rules/shared/containers.hpp"

namespace onnxscope::rules {
namespace {

bool has_integer_elements(const Value& value) {
  const auto is_integer_element = [](const Element& element) { return std::holds_alternative<Dim>(element); };
  return value.elements && std::ranges::all_of(*value.elements, is_integer_element);
}

/// Replaces each number of a value, in a fixed order. `replace` is also told whether the number is a size.
Value map_numbers(Value value, const std::function<Dim(const Dim&, bool)>& replace) {
  if (value.shape) {
    for (Dim& dim : *value.shape) dim = replace(dim, true);
  }
  if (value.sequence) {
    const Sequence sequence{.length = replace(value.sequence->length, true), .item_shape = value.sequence->item_shape};
    value.sequence = std::make_shared<const Sequence>(sequence);
  }
  if (value.elements) {
    Elements elements = *value.elements;
    for (Element& element : elements) element = replace(std::get<Dim>(element), false);
    value.elements = std::make_shared<const Elements>(std::move(elements));
  }
  return value;
}

std::vector<Dim> numbers_of(const Value& value) {
  std::vector<Dim> numbers;
  map_numbers(value, [&](const Dim& number, bool /*is_size*/) { return numbers.emplace_back(number); });
  return numbers;
}

}  // namespace

LoopState::LoopState(const Value& initial) {
  Value pattern = initial.emptied();
  if (has_integer_elements(initial)) pattern.elements = initial.elements;
  if (pattern.present) pattern.present = Truth::Unknown;
  reset(std::move(pattern));
}

void LoopState::reset(Value pattern) {
  pattern_ = std::move(pattern);
  steps_.assign(numbers_of(pattern_).size(), Dim(0));
}

Value LoopState::after(InferContext& n, const Dim& trips) const {
  auto next_step = steps_.begin();
  Value value = map_numbers(pattern_, [&](const Dim& start, bool is_size) {
    const std::optional<Dim>& step = *next_step++;
    if (step) return start + trips * *step;
    Symbol symbol{
        .name = "varying", .kind = SymbolKind::Opaque, .why = "it changes from trip to trip with no closed form"};
    if (is_size) symbol.min = 0;
    return n.declare(std::move(symbol));
  });
  value.origin = n.output(0).origin;
  return value;
}

bool LoopState::confirm(InferContext& n, const Value& before, const Value& result, const Dim& trip) {
  const bool keeps_rank = !pattern_.shape || (result.shape && result.shape->rank() == pattern_.shape->rank());
  if (!keeps_rank || static_cast<bool>(pattern_.sequence) != static_cast<bool>(result.sequence)) {
    const bool already_lost = !pattern_.shape && !pattern_.sequence;
    if (already_lost) return true;
    Value lost = unknown_value(n, pattern_.dtype, "the rank of a carried value changes between iterations");
    lost.kind = pattern_.kind;
    if (result.cause) lost.cause = result.cause;
    lost_structure_ = true;
    reset(std::move(lost));
    return false;
  }
  if (pattern_.elements && (!has_integer_elements(result) || result.shape != pattern_.shape)) {
    lost_structure_ = true;
    reset(pattern_.emptied());
    return false;
  }

  bool confirmed = true;
  if (pattern_.sequence) {
    const auto item_shape = without_younger(common_item_shape(*before.sequence, *result.sequence), trip);
    confirmed = item_shape == pattern_.sequence->item_shape;
    pattern_.sequence =
        std::make_shared<const Sequence>(Sequence{.length = pattern_.sequence->length, .item_shape = item_shape});
  }
  Value comparable = pattern_.elements ? result : result.emptied();
  if (!pattern_.shape) comparable.shape.reset();
  const std::vector<Dim> from = numbers_of(before);
  const std::vector<Dim> to = numbers_of(comparable);
  for (size_t i = 0; i < steps_.size(); ++i) {
    std::optional<Dim>& step = steps_[i];
    const Dim change = simplify(to[i] - from[i]);
    if (!step || surely(equal(change, *step))) continue;
    step = *step == 0 && is_older(change, trip) ? std::optional(change) : std::nullopt;
    confirmed = false;
  }
  return confirmed;
}

void LoopState::forget_steps() {
  for (std::optional<Dim>& step : steps_) {
    if (step != Dim(0)) step.reset();
  }
}

bool LoopState::is_complete() const {
  if (lost_structure_ || std::ranges::find(steps_, std::optional<Dim>()) != steps_.end()) return false;
  if (!pattern_.sequence) return true;
  const auto& shape = pattern_.sequence->item_shape;
  return !is_integer(pattern_.dtype) && shape && std::ranges::find(*shape, std::optional<Dim>()) == shape->end();
}

}  // namespace onnxscope::rules
