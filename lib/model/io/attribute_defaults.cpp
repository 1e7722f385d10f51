#include "lib/model/io/attribute_defaults.hpp"

#include <onnx/defs/schema.h>

namespace onnxscope {

std::optional<AttributeValue> schema_default(const Node& node, int opset, std::string_view attribute) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(std::string(node.op), opset, std::string(node.domain));
  if (schema == nullptr) return std::nullopt;
  const auto found = schema->attributes().find(std::string(attribute));
  if (found == schema->attributes().end()) return std::nullopt;
  const onnx::AttributeProto& value = found->second.default_value;
  switch (value.type()) {
    case onnx::AttributeProto::INT: return int64_t{value.i()};
    case onnx::AttributeProto::FLOAT: return value.f();
    case onnx::AttributeProto::STRING: return std::string_view(value.s());
    case onnx::AttributeProto::INTS: return std::vector<int64_t>(value.ints().begin(), value.ints().end());
    case onnx::AttributeProto::FLOATS: return std::vector<float>(value.floats().begin(), value.floats().end());
    default: return std::nullopt;
  }
}

}  // namespace onnxscope
