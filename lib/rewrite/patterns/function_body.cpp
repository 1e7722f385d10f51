// Any operator as the function body that ONNX defines for it.
#include "lib/model/io/function_body.hpp"

#include <algorithm>
#include <unordered_map>

#include "lib/graph/fragment.hpp"
#include "lib/model/io/loader.hpp"
#include "lib/model/io/writer.hpp"
#include "lib/model/schema.hpp"
#include "lib/rewrite/patterns/rules.hpp"
#include "lib/support/error.hpp"

namespace onnxscope::rewrite {
namespace {

std::shared_ptr<const Model> expanded_alone(const Model& alone) try {
  auto bytes = expand_only_node(encode_model(alone));
  require(bytes.has_value());
  return std::make_shared<const Model>(parse_model(std::move(*bytes)));
} catch (const InputError&) {  // libonnx does not rename the tensors in the subgraphs of a body
  throw NotApplicable("");
}

void write_function_body(Rewrite& r) {
  const Schema* schema = find_schema(r.node().domain, r.node().op, r.op().opset);
  require(schema != nullptr && schema->body_since != 0 && r.op().opset >= schema->body_since &&
          !r.node().has_subgraphs());
  // The bodies of these lose an infinity, a NaN or the sign of a zero, or overflow where a kernel does not.
  require(!r.is_any_of({"Celu", "Clip", "Elu", "LeakyRelu", "LogSoftmax", "PRelu", "ReduceLogSumExp", "Relu", "Selu",
                        "Softmax", "Softplus", "Softsign"}));
  const Model alone = fragment_model(r.graph(), std::array{&r.op()}, KeptContents::ShapeLike);
  const std::shared_ptr<const Model> body = expanded_alone(alone);
  r.keep_alive(body);

  const Node& original = alone.graph.nodes.front();
  std::unordered_map<std::string_view, const Tensor*> tensors;
  for (size_t i = 0; i < original.inputs.size(); ++i) {
    if (r.has_input(i)) tensors[alone.name_of(original.inputs[i])] = r.input(i);
  }
  for (const Node& node : body->graph.nodes) {
    require(!node.has_subgraphs());
    std::vector<const Tensor*> inputs;
    for (const TensorId id : node.inputs) inputs.push_back(id == kNoTensor ? nullptr : tensors.at(body->name_of(id)));
    const auto outputs =
        r.add_node({.op = node.op, .domain = node.domain, .attributes = node.attributes}, inputs, node.outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (node.outputs[i] != kNoTensor) tensors[body->name_of(node.outputs[i])] = outputs[i];
    }
  }
  for (size_t i = 0; i < original.outputs.size(); ++i) {
    if (r.has_output(i)) r.replace(r.output(i), tensors.at(alone.name_of(original.outputs[i])));
  }
}

}  // namespace

void add_function_body_decomposition(RewriteRules& all) {
  all.push_back(
      {kFunctionBodyRule, "the nodes that ONNX defines it by", {pattern::op(kAnyOperator)}, write_function_body});
}

}  // namespace onnxscope::rewrite
