#pragma once

#include <optional>

#include "lib/model/graph.hpp"

namespace onnxscope {

/// The default that ONNX's schema gives an attribute, if it is a number, a text or a list of numbers.
/// The first call starts libonnx's registry, which takes milliseconds.
std::optional<AttributeValue> schema_default(const Node& node, int opset, std::string_view attribute);

}  // namespace onnxscope
