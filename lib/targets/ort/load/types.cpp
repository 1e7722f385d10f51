// Element types: those that a schema allows, and those that the file declares.
#include <algorithm>

#include "lib/targets/ort/load/load.hpp"
#include "lib/targets/ort/rules.hpp"

namespace onnxscope::ort {
namespace {

// A failing node is rare, but a chain before it can be as long as the model.
constexpr int kMaxTracedNodes = 1000;

/// The input whose type the tensor's producer passes on, or null.
const Tensor* inherited_from(const EditableGraph& graph, const Tensor& tensor) {
  const Op* op = graph.producer(&tensor);
  const Schema* schema = op != nullptr ? find_schema(op->node->domain, op->node->op, op->opset) : nullptr;
  if (schema == nullptr || schema->outputs.empty()) return nullptr;
  const size_t position = std::ranges::find(op->outputs, &tensor) - op->outputs.begin();
  const int source = schema->outputs[std::min(position, schema->outputs.size() - 1)].same_as_input;
  const Tensor* input = source >= 0 ? op->input(source) : nullptr;
  return input != nullptr && input->value.dtype == tensor.value.dtype ? input : nullptr;
}

/// "float16 (from the node /Cast_3)": the type, and the place where it arose.
std::string traced_type(const EditableGraph& graph, const Tensor& tensor) {
  const Tensor* first = &tensor;
  for (int step = 0; step < kMaxTracedNodes; ++step) {
    const Tensor* earlier = inherited_from(graph, *first);
    if (earlier == nullptr) break;
    first = earlier;
  }
  const std::string type = type_name(tensor.value);
  if (const Op* op = graph.producer(first)) return fmt::format("{} (from the node {})", type, path(*op));
  return fmt::format("{} (from the {} {})", type, graph.is_constant(first) ? "initializer" : "input",
                     graph.name_of(first));
}

/// By TensorId. The type of a graph's output overrides an annotation of the same tensor.
std::vector<DataType> declared_types(const EditableGraph& graph) {
  std::vector<DataType> types(graph.model().tensor_names.size(), DataType::Unknown);
  for (const Subgraph& subgraph : graph.subgraphs()) {
    for (const auto* declarations : {&subgraph.source->annotations, &subgraph.source->outputs}) {
      for (const auto& [tensor, type] : *declarations) {
        if (tensor < types.size() && type.kind != ValueKind::Map) types[tensor] = type.dtype;
      }
    }
  }
  return types;
}

bool differ(DataType a, DataType b) {
  return a != b && a != DataType::Unknown && b != DataType::Unknown;
}

}  // namespace

void check_input_types(const Inspection& node, const Schema& schema) {
  const Op& op = node.op();
  for (size_t i = 0; i < op.inputs.size() && !schema.inputs.empty(); ++i) {
    if (node.type(i) == DataType::Unknown) continue;
    const Tensor& input = *op.inputs[i];
    const InputTypeRule& rule = schema.inputs[std::min(i, schema.inputs.size() - 1)];
    if (!rule.types.contains(input.value.dtype, input.value.kind, input.value.present.has_value())) {
      const std::string log = fmt::format("Type Error: Type 'tensor({})' of input parameter is invalid", node.type(i));
      node.refuse({kTypeError, log}, fmt::format("input {} is {}; {} accepts {} at opset {}", i,
                                                 traced_type(node.graph(), input), schema.op, rule.types, op.opset));
    } else if (rule.same_as_input >= 0 && differ(node.type(rule.same_as_input), node.type(i))) {
      const std::string log =
          fmt::format("Type Error: Type parameter of Optype ({}) bound to different types", schema.op);
      node.refuse(
          {kTypeError, log},
          fmt::format("inputs {} and {} must have the same type, but are {} and {}", rule.same_as_input, i,
                      traced_type(node.graph(), *op.inputs[rule.same_as_input]), traced_type(node.graph(), input)));
    }
  }
}

void check_declared_types(CheckContext& context) {
  const EditableGraph& graph = context.graph;
  const std::vector<DataType> declared = declared_types(graph);
  for (const Op& op : graph.live_ops()) {
    if (op.is("Constant")) continue;  // it becomes an initializer, whose type overrides the declared one
    for (const Tensor* output : op.outputs) {
      if (output == nullptr || output->id >= declared.size() || output->value.kind == ValueKind::Map) continue;
      const DataType stated = declared[output->id];
      if (!differ(stated, output->value.dtype)) continue;
      context.diagnostics.report(
          op, kDeclaredType, Status::Rejected,
          fmt::format("{} is {}, but the file declares {}", graph.name_of(output), traced_type(graph, *output), stated),
          fmt::format("Type Error: Type (tensor({})) of output arg does not match expected type (tensor({}))", stated,
                      output->value.dtype));
    }
  }
}

}  // namespace onnxscope::ort
