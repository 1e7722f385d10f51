#include "lib/model/io/function_body.hpp"

#include <fmt/format.h>
#include <onnx/defs/function.h>
#include <onnx/defs/schema.h>

#include <deque>

#include "lib/model/io/encode.hpp"
#include "lib/model/io/field_numbers.hpp"
#include "lib/model/io/wire.hpp"

namespace onnxscope {
namespace {

constexpr int kIrVersion = 8;

std::string encode_argument(std::string_view name, const DeclaredType& type,
                            const std::optional<std::vector<int64_t>>& integers) {
  std::string bytes = bytes_field(field::graph::kInput, encode_value_info(name, type));
  if (!integers || !type.shape) return bytes;
  std::vector<int64_t> dims;
  for (const DeclaredDim& dim : *type.shape) dims.push_back(dim.size.value_or(1));
  const std::string raw = raw_integers(type.dtype, *integers);
  return bytes + bytes_field(field::graph::kInitializer, encode_tensor(name, type.dtype, dims, raw));
}

std::optional<onnx::FunctionProto> body_of(const onnx::NodeProto& node, const onnx::GraphProto& graph, int opset) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op_type(), opset, node.domain());
  if (schema == nullptr) return std::nullopt;
  if (!schema->HasContextDependentFunction()) {
    const onnx::FunctionProto* body = schema->GetFunction(opset);
    return body != nullptr ? std::optional(*body) : std::nullopt;
  }
  std::vector<onnx::TypeProto> types;
  int declared = 0;
  for (const std::string& input : node.input()) {
    types.push_back(input.empty() ? onnx::TypeProto() : graph.input(declared++).type());
  }
  onnx::FunctionProto body;
  const onnx::FunctionBodyBuildContextImpl context(node, types);
  return schema->BuildContextDependentFunction(context, body, opset) ? std::optional(body) : std::nullopt;
}

}  // namespace

std::string lone_node_model(const Node& node, int opset, const std::vector<Argument>& arguments) {
  std::deque<std::string> texts;
  std::vector<std::string_view> names;
  const auto define = [&] {
    names.emplace_back(texts.emplace_back(fmt::format("t{}", names.size())));
    return static_cast<TensorId>(names.size() - 1);
  };
  Node lone{.name = "node", .op = node.op, .domain = node.domain, .attributes = node.attributes};
  std::string graph;
  for (const auto& [type, integers] : arguments) {
    lone.inputs.push_back(type ? define() : kNoTensor);
    if (type) graph += encode_argument(names.back(), *type, integers);
  }
  for (const TensorId output : node.outputs) {
    lone.outputs.push_back(output == kNoTensor ? kNoTensor : define());
    if (output != kNoTensor) graph += bytes_field(field::graph::kOutput, encode_value_info(names.back(), {}));
  }
  graph += bytes_field(field::graph::kNode, encode_node(lone, names));
  return integer_field(field::model::kIrVersion, kIrVersion) + bytes_field(field::model::kGraph, graph) +
         bytes_field(field::model::kOpsetImport, encode_opset(node.domain, opset));
}

std::optional<std::string> expand_lone_node(const std::string& model) try {
  onnx::ModelProto proto;
  if (!proto.ParseFromString(model)) return std::nullopt;
  onnx::GraphProto& graph = *proto.mutable_graph();
  const onnx::NodeProto node = graph.node(0);
  const auto body = body_of(node, graph, static_cast<int>(proto.opset_import(0).version()));
  if (!body) return std::nullopt;
  graph.clear_node();
  onnx::FunctionExpandHelper(node, *body, graph, "body");
  return proto.SerializeAsString();
} catch (const std::exception&) {  // libonnx throws for attributes and inputs that do not fit the operator
  return std::nullopt;
}

}  // namespace onnxscope
