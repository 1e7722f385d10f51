#include "lib/check/operator_use.hpp"

#include "lib/model/schema.hpp"

namespace onnxscope {
namespace {

OperatorUse& use_of(const Node& node, int opset, OperatorUses& uses) {
  return uses[{std::string(domain_name(node.domain)), opset}][std::string(node.op)];
}

void count_nodes(const Graph& graph, const Opsets& opsets, const Model& model, OperatorUses& uses) {
  for (const Node& node : graph.nodes) {
    if (model.function_for(node) != nullptr) continue;
    const Opsets& deciding = opsets.contains(node.domain) ? opsets : model.opsets;
    const int opset = deciding.contains(node.domain) ? deciding.at(node.domain) : 1;
    OperatorUse& use = use_of(node, opset, uses);
    ++use.nodes;
    if (const Schema* schema = find_schema(node.domain, node.op, opset)) use.since = schema->since;
    for (const Attribute& attribute : node.attributes) {
      if (const Graph* body = attribute.body()) count_nodes(*body, opsets, model, uses);
    }
  }
}

}  // namespace

void add_operator_uses(const Analysis& analysis, OperatorUses& uses) {
  const Model& model = *analysis.model;
  count_nodes(model.graph, model.opsets, model, uses);
  for (const Function& function : model.functions) count_nodes(function.body, function.opsets, model, uses);
  for_each_step(analysis.main, [&](const Step& step) {
    if (model.function_for(*step.node) != nullptr) return;
    std::set<DataType>& types = use_of(*step.node, step.opset, uses).types;
    for (const Tensor* tensor : step.inputs.empty() ? step.outputs : step.inputs) {
      if (tensor != nullptr && tensor->value.dtype != DataType::Unknown) types.insert(tensor->value.dtype);
    }
  });
}

}  // namespace onnxscope
