// What ONNX's operator schemas say, from a table made at build time: libonnx's own registry is slow to start.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "lib/model/data_type.hpp"

namespace onnxscope {

/// An output has the type of one of the inputs, or a fixed type, or neither.
struct OutputTypeRule {
  int same_as_input = -1;
  DataType fixed = DataType::Unknown;
};

struct Schema {
  std::string_view domain;
  std::string_view op;
  int since = 1;
  std::span<const OutputTypeRule> outputs;  // the last stands for any further ones
};

/// Every version of every operator, sorted by operator, domain and version.
std::span<const Schema> all_schemas();
/// The version in force at `opset`, or null.
const Schema* find_schema(std::string_view domain, std::string_view op, int opset);
/// 0 for a domain that ONNX does not define.
int newest_opset(std::string_view domain);

}  // namespace onnxscope
