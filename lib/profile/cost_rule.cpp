#include "lib/profile/cost_rule.hpp"

#include <algorithm>

namespace onnxscope {

const Shape& CostContext::shape_of(const Tensor* tensor) {
  if (tensor == nullptr) throw Unknown("an input or output is missing");
  if (!tensor->value.shape) throw Unknown("a shape is not known");
  return *tensor->value.shape;
}

Dim CostContext::input_value(size_t index) const {
  const auto value = has_input(index) ? step_.input(index)->value.sole_integer() : std::nullopt;
  if (!value) throw Unknown("the value of an input is not known");
  return simplify(*value);
}

std::optional<Count> byte_size(const Shape& shape, DataType dtype) {
  const int bits = bit_width(dtype);
  if (bits == 0) return std::nullopt;
  Count bytes = bits >= 8 ? Count(shape, bits / 8) : Count(ceil_div(shape.numel(), 8 / bits));
  return bytes.is_unknown() ? std::nullopt : std::optional(std::move(bytes));
}

std::optional<Count> byte_size(const Value& value) {
  if (value.present == Truth::No) return Count();
  if (value.shape) return byte_size(*value.shape, value.dtype);
  if (!value.sequence) return std::nullopt;
  const Sequence& sequence = *value.sequence;
  if (sequence.items) {
    Count total;
    for (const Value& item : *sequence.items) {
      const auto bytes = byte_size(item);
      if (!bytes) return std::nullopt;
      total += *bytes;
    }
    return total;
  }
  if (!sequence.item_shape) return std::nullopt;
  Shape all = {sequence.length};
  for (const std::optional<Dim>& dim : *sequence.item_shape) {
    if (!dim) return std::nullopt;
    all.push_back(*dim);
  }
  return byte_size(all, value.dtype);
}

}  // namespace onnxscope
