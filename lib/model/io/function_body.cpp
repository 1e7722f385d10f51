#include "lib/model/io/function_body.hpp"

#include <onnx/defs/function.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <set>

namespace onnxscope {
namespace {

onnx::TypeProto type_of(const std::string& name, const onnx::GraphProto& graph) {
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (input.name() == name) return input.type();
  }
  onnx::TypeProto type;
  for (const onnx::TensorProto& initializer : graph.initializer()) {
    if (initializer.name() != name) continue;
    type.mutable_tensor_type()->set_elem_type(initializer.data_type());
    onnx::TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
    for (const int64_t size : initializer.dims()) shape.add_dim()->set_dim_value(size);
  }
  return type;
}

std::optional<onnx::FunctionProto> body_of(const onnx::NodeProto& node, const onnx::GraphProto& graph, int opset) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op_type(), opset, node.domain());
  if (schema == nullptr) return std::nullopt;
  if (!schema->HasContextDependentFunction()) {
    // A function body is valid only until an operator in it gets a new version.
    const onnx::FunctionProto* body = schema->GetFunction(opset, true);
    return body != nullptr ? std::optional(*body) : std::nullopt;
  }
  std::vector<onnx::TypeProto> types;
  for (const std::string& input : node.input()) types.push_back(type_of(input, graph));
  onnx::FunctionProto body;
  const onnx::FunctionBodyBuildContextImpl context(node, types);
  return schema->BuildContextDependentFunction(context, body, opset) ? std::optional(body) : std::nullopt;
}

/// libonnx renames an omitted input as it does any other.
void omit_undefined_inputs(onnx::GraphProto& graph) {
  std::set<std::string> defined;
  for (const onnx::ValueInfoProto& input : graph.input()) defined.insert(input.name());
  for (const onnx::TensorProto& initializer : graph.initializer()) defined.insert(initializer.name());
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (std::string& input : *node.mutable_input()) {
      if (!defined.contains(input)) input.clear();
    }
    defined.insert(node.output().begin(), node.output().end());
  }
}

/// libonnx passes on an omitted attribute that has no default as one without a type.
void omit_undefined_attributes(onnx::GraphProto& graph) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    auto& attributes = *node.mutable_attribute();
    const auto is_undefined = [](const onnx::AttributeProto& attribute) { return !attribute.has_type(); };
    attributes.erase(std::ranges::remove_if(attributes, is_undefined).begin(), attributes.end());
  }
}

}  // namespace

std::optional<std::string> expand_only_node(const std::string& model) try {
  onnx::ModelProto proto;
  if (!proto.ParseFromString(model)) return std::nullopt;
  onnx::GraphProto& graph = *proto.mutable_graph();
  const onnx::NodeProto node = graph.node(0);
  const auto body = body_of(node, graph, static_cast<int>(proto.opset_import(0).version()));
  if (!body) return std::nullopt;
  graph.clear_node();
  onnx::FunctionExpandHelper(node, *body, graph, "body");
  omit_undefined_inputs(graph);
  omit_undefined_attributes(graph);
  return proto.SerializeAsString();
} catch (const std::exception&) {  // libonnx throws for attributes and inputs that do not fit the operator
  return std::nullopt;
}

}  // namespace onnxscope
