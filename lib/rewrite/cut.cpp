// Cuts a model at the tensors that the user names.
#include <fmt/format.h>

#include <algorithm>

#include "lib/graph/cleanup.hpp"
#include "lib/infer/annotations.hpp"
#include "lib/infer/provenance.hpp"
#include "lib/rewrite/passes.hpp"
#include "lib/support/error.hpp"

namespace onnxscope::rewrite {
namespace {

bool lists(const std::vector<Port>& ports, const Tensor* tensor) {
  return std::ranges::count(ports, tensor, &Port::tensor) > 0;
}

Port boundary(const Analysis& analysis, const std::string& name, std::string_view option) {
  const Tensor& tensor = find_tensor(analysis, name);
  if (tensor.site.owner != nullptr)
    throw InputError(fmt::format("{} {}: that tensor is inside a subgraph or a function", option, name));
  const Graph& graph = analysis.model->graph;
  for (const auto* declarations : {&graph.inputs, &graph.outputs}) {
    const auto old = std::ranges::find(*declarations, tensor.id, &Declaration::tensor);
    if (old != declarations->end()) return {&tensor, old->type};
  }
  const Value& value = tensor.value;
  if (value.dtype == DataType::Unknown || (value.kind == ValueKind::Tensor && !value.shape)) {
    throw InputError(fmt::format("{} {}: its type or rank is not known; state them with --shape '{}:float[...]'",
                                 option, name, name));
  }
  return {&tensor, declared_type(value)};
}

}  // namespace

Model cut(const Snapshot& snapshot, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs,
          PassContext& context) {
  EditableGraph graph(snapshot.analysis);
  const Subgraph& main = graph.subgraphs().front();
  std::vector<Port> new_outputs;
  for (const std::string& name : outputs) {
    const Port output = boundary(snapshot.analysis, name, "--outputs");
    if (lists(new_outputs, output.tensor)) continue;
    new_outputs.push_back(output);
    context.changes.push_back({"cut", name, "now an output, " + to_string(output.type)});
  }
  if (!outputs.empty()) graph.set_model_outputs(std::move(new_outputs));
  for (const std::string& name : inputs) {
    const Port input = boundary(snapshot.analysis, name, "--inputs");
    if (lists(main.inputs, input.tensor)) continue;
    graph.add_model_input(input);
    context.changes.push_back({"cut", name, "now an input, " + to_string(input.type)});
  }
  remove_dead_code(graph);
  for (const Port& input : std::vector(main.inputs)) {
    if (graph.is_used(input.tensor)) continue;
    graph.remove_model_input(input.tensor);
    context.changes.push_back(
        {"cut", std::string(graph.name_of(input.tensor)), "removed from the inputs, because nothing reads it"});
  }

  Model model = to_model(graph);
  for (const auto* ports : {&model.graph.inputs, &model.graph.outputs}) {
    std::erase_if(model.graph.annotations, [&](const Declaration& annotation) {
      return std::ranges::count(*ports, annotation.tensor, &Declaration::tensor) > 0;
    });
  }
  return model;
}

}  // namespace onnxscope::rewrite
