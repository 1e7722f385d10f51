#include "lib/rewrite/evaluate/array.hpp"

#include <algorithm>
#include <numeric>

namespace onnxscope::rewrite {
namespace {

int64_t product_of(const Integers& dims) {
  return std::reduce(dims.begin(), dims.end(), int64_t{1}, std::multiplies());
}

}  // namespace

Array Array::of(DataType dtype, Integers dims, std::string raw) {
  const auto bytes = std::make_shared<const FileBytes>(std::move(raw));
  return {dtype, std::move(dims), Payload(dtype, bytes, bytes->view())};
}

int64_t Array::count() const {
  return product_of(dims);
}

Integers Array::integers() const {
  if (!is_integer(dtype)) throw Unknown("a list is not of integers");
  Integers values(count());
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = data.integer(i);
  return values;
}

double Array::real(int64_t index) const {
  if (!is_integer(dtype)) return known(data.real(index), "its type cannot be folded");
  const auto value = static_cast<double>(data.integer(index));
  if (dtype == DataType::Uint64 || std::abs(value) >= 0x1p53) throw Unknown("an integer is too large to convert");
  return value;
}

std::string_view Array::element(int64_t index) const {
  const int64_t width = bit_width(dtype) / 8;
  if (width == 0 || index < 0 || (index + 1) * width > std::ssize(data.bytes()))
    throw Unknown("an index is out of range");
  return data.bytes().substr(index * width, width);
}

Integers Evaluation::list(std::string_view attribute, size_t index) const {
  return has_input(index) ? input(index).integers() : node.integers(attribute, Integers());
}

Array Evaluation::arrange(const std::function<std::string_view(const Integers&)>& element) const {
  const int64_t count = product_of(dims);
  std::string raw;
  raw.reserve(count * bit_width(dtype) / 8);
  Integers at(dims.size());
  for (int64_t i = 0; i < count; ++i) {
    raw += element(at);
    for (size_t axis = dims.size(); axis > 0 && ++at[axis - 1] == dims[axis - 1]; --axis) at[axis - 1] = 0;
  }
  if (std::ssize(raw) * 8 != count * bit_width(dtype)) throw Unknown("its inputs differ in type");
  return Array::of(dtype, dims, std::move(raw));
}

int64_t position_of(std::span<const int64_t> at, const Integers& dims) {
  if (dims.size() > at.size()) throw Unknown("an input has too high a rank");
  const std::span<const int64_t> own = at.last(dims.size());
  int64_t position = 0;
  for (size_t axis = 0; axis < dims.size(); ++axis)
    position = position * dims[axis] + (dims[axis] == 1 ? 0 : own[axis]);
  return position;
}

Array (*find_evaluator(const Node& node))(const Evaluation&) {
  static const Evaluators kAll = [] {
    Evaluators all;
    add_movement_evaluators(all);
    add_arithmetic_evaluators(all);
    return all;
  }();
  const auto* found = kAll.find(node);
  return found == nullptr ? nullptr : *found;
}

bool is_approximate(const Node& node, DataType result) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, node.op) > 0;
  };
  // Some runtimes keep float between two such nodes, and others round to the narrow type.
  if (bit_width(result) < 32 && is_one_of({"Add", "Div", "Mul", "Reciprocal", "Sqrt", "Sub"}))
    return is_floating(result);
  return is_floating(result) && is_one_of({"Cos", "Erf", "Exp", "Log", "Pow", "Range", "Sigmoid", "Sin", "Tanh"});
}

}  // namespace onnxscope::rewrite
