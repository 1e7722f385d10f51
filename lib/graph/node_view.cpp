#include "lib/graph/node_view.hpp"

#include <fmt/format.h>

namespace onnxscope {
namespace {

const Shape& known_shape(const Tensor* tensor, std::string_view side, size_t index) {
  if (tensor == nullptr) throw Unknown(fmt::format("{} {} is missing", side, index));
  if (!tensor->value.shape) throw Unknown(fmt::format("the shape of {} {} is not known", side, index));
  return *tensor->value.shape;
}

}  // namespace

const Shape& shape_of(const Tensor& tensor) {
  if (!tensor.value.shape) throw Unknown("the shape of one of its tensors is not known");
  return *tensor.value.shape;
}

size_t NodeView::output_count() const {
  return op_.outputs.size() - std::ranges::count(op_.outputs, nullptr);
}

const Shape& NodeView::shape(size_t index) const {
  return known_shape(input(index), "input", index);
}

const Shape& NodeView::output_shape(size_t index) const {
  return known_shape(output(index), "output", index);
}

std::vector<double> NodeView::list(std::string_view attribute, size_t index) const {
  if (const Attribute* given = node().find(attribute)) {
    if (const auto* reals = std::get_if<std::vector<float>>(&given->value)) return {reals->begin(), reals->end()};
    const std::vector<int64_t> integers = node().integers(attribute);
    return {integers.begin(), integers.end()};
  }
  if (!has_input(index)) return {};
  auto values = numbers(index);
  if (!values) throw Unknown(fmt::format("the values of input {} are not known", index));
  return std::move(*values);
}

}  // namespace onnxscope
