#pragma once

#include <fmt/format.h>

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/symbolic/expr.hpp"

namespace onnxscope {

using Dim = Expr;

/// A list of dims. Negative positions count from the end, as ONNX's axes do.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<Dim> dims) : dims_(dims) {}
  Shape(std::vector<Dim> dims) : dims_(std::move(dims)) {}
  explicit Shape(std::span<const int64_t> sizes) : dims_(sizes.begin(), sizes.end()) {}
  static Shape filled(int64_t rank, const Dim& dim) { return std::vector<Dim>(rank, dim); }

  int64_t rank() const { return std::ssize(dims_); }
  /// Throws Unknown for an axis that the shape does not have.
  const Dim& operator[](int64_t axis) const { return dims_[position(axis)]; }
  Dim& operator[](int64_t axis) { return dims_[position(axis)]; }
  auto begin() const { return dims_.begin(); }
  auto end() const { return dims_.end(); }
  auto begin() { return dims_.begin(); }
  auto end() { return dims_.end(); }
  const std::vector<Dim>& dims() const { return dims_; }

  Dim numel() const { return product(dims_); }
  /// The dims as numbers, if they all are.
  std::optional<std::vector<int64_t>> sizes() const;
  bool only_inputs() const;

  Shape before(int64_t axis) const;
  Shape from(int64_t axis) const;
  Shape with(int64_t axis, const Dim& dim) const;
  Shape without(int64_t axis) const;
  void push_back(const Dim& dim) { dims_.push_back(dim); }

  bool operator==(const Shape&) const = default;

 private:
  size_t position(int64_t axis) const {
    if (axis < -rank() || axis >= rank()) report_missing_axis(axis);
    return axis < 0 ? axis + rank() : axis;
  }
  [[noreturn]] void report_missing_axis(int64_t axis) const;

  std::vector<Dim> dims_;
};

/// One after the other.
Shape operator+(Shape a, const Shape& b);

/// "[batch, 3, height, width]"
std::string to_string(const Shape& shape);
/// "1x3x224x224" where all dims are numbers, else the same as to_string.
std::string to_compact_string(const Shape& shape);

}  // namespace onnxscope

template <>
struct fmt::formatter<onnxscope::Shape> : formatter<std::string> {
  auto format(const onnxscope::Shape& shape, format_context& context) const {
    return formatter<std::string>::format(to_compact_string(shape), context);
  }
};
