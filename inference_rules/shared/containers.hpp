// What the rules of sequences and control flow have in common.
#pragma once

#include <functional>

#include "lib/infer/context.hpp"

namespace onnxscope::rules {

/// Items are listed one by one up to this length.
inline constexpr int64_t kMaxListedSequenceLength = 256;

/// The sequence that input `index` is.
const Sequence& sequence_of(InferContext& n, size_t index);
/// What is known of every item of the sequence, with a new symbol for each dim in which they differ.
Value any_item(InferContext& n, const Value& sequence);
/// What all items of either sequence have in common.
std::optional<PartialShape> common_item_shape(const Sequence& a, const Sequence& b);
/// The shape without the dims that depend on a symbol that is no older than `marker`.
std::optional<PartialShape> without_younger(std::optional<PartialShape> shape, const Dim& marker);
bool is_older(const Dim& dim, const Dim& marker);

/// A value of which at most the type is known.
Value unknown_value(InferContext& n, DataType dtype, std::string why);
/// What the input holds if it is a Boolean that is tracked.
std::optional<Condition> as_condition(const Value& value);

/// Requires of the model what a body required of it, wherever `runs` holds.
void require_where(InferContext& n, const Condition& runs, const std::vector<Constraint>& constraints);

}  // namespace onnxscope::rules
