// The types that an operator or a kernel takes.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "lib/model/graph.hpp"

namespace onnxscope {

struct TypeSet {
  /// A bit for each DataType: of tensors, sequences, optional tensors and optional sequences.
  std::array<uint32_t, 4> masks{};
  bool has_maps = false;

  /// From "float,seq(int64),optional(tensor(bool))". Names that are not types are left out.
  static TypeSet parse(std::string_view list);
  void add(std::string_view name);
  void add(DataType dtype);
  bool contains(DataType dtype, ValueKind kind = ValueKind::Tensor, bool optional = false) const;
};

/// The plain tensor types: "float, float16".
std::string format_as(const TypeSet& types);

}  // namespace onnxscope
