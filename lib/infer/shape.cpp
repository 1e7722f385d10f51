#include "lib/infer/shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/support/unknown.hpp"
#include "lib/symbolic/printer.hpp"

namespace onnxscope {

std::optional<std::vector<int64_t>> Shape::sizes() const {
  if (!std::ranges::all_of(dims_, &Dim::is_constant)) return std::nullopt;
  std::vector<int64_t> numbers;
  numbers.reserve(dims_.size());
  for (const Dim& dim : dims_) numbers.push_back(dim.offset());
  return numbers;
}

void Shape::report_missing_axis(int64_t axis) const {
  throw Unknown(fmt::format("axis {} is needed, but a tensor has rank {}", axis, rank()));
}

bool Shape::only_inputs() const {
  return std::ranges::all_of(dims_, &Dim::only_inputs);
}

Shape Shape::before(int64_t axis) const {
  const int64_t count = std::clamp<int64_t>(axis < 0 ? axis + rank() : axis, 0, rank());
  return std::vector(dims_.begin(), dims_.begin() + count);
}

Shape Shape::from(int64_t axis) const {
  const int64_t first = std::clamp<int64_t>(axis < 0 ? axis + rank() : axis, 0, rank());
  return std::vector(dims_.begin() + first, dims_.end());
}

Shape Shape::with(int64_t axis, const Dim& dim) const {
  Shape changed = *this;
  changed[axis] = dim;
  return changed;
}

Shape Shape::without(int64_t axis) const {
  return before(axis) + from(axis).from(1);
}

Shape operator+(Shape a, const Shape& b) {
  for (const Dim& dim : b) a.push_back(dim);
  return a;
}

std::string to_string(const Shape& shape) {
  return fmt::format("[{}]", fmt::join(shape.dims(), ", "));
}

std::string to_compact_string(const Shape& shape) {
  const auto sizes = shape.sizes();
  return sizes && sizes->size() > 1 ? fmt::format("{}", fmt::join(*sizes, "x")) : to_string(shape);
}

}  // namespace onnxscope
