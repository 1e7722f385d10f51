// The names of nodes, and the scopes of the names of tensors.
#include <unordered_set>

#include "lib/model/edit/traversal.hpp"
#include "lib/targets/ort/load/load.hpp"
#include "lib/targets/ort/rules.hpp"

namespace onnxscope::ort {
namespace {

/// The names that the graphs around a subgraph have defined before it.
std::unordered_set<std::string_view> outer_names(const Subgraph& subgraph, const Model& model) {
  std::unordered_set<std::string_view> names;
  for (const Op* owner = subgraph.owner; owner != nullptr; owner = owner->subgraph->owner) {
    if (owner->caller != nullptr) break;  // a function has names of its own
    const Graph& outer = *owner->subgraph->source;
    for (const Declaration& input : outer.inputs) names.insert(model.name_of(input.tensor));
    for (const Initializer& initializer : outer.initializers) names.insert(model.name_of(initializer.tensor));
    for (const Node& node : outer.nodes) {
      if (node.outputs == owner->node->outputs) break;
      for (const TensorId output : node.outputs) {
        if (output != kNoTensor) names.insert(model.name_of(output));
      }
    }
  }
  return names;
}

void check_scope(CheckContext& context, const Subgraph& subgraph) {
  const Model& model = context.graph.model();
  const Inspection owner(context, *subgraph.owner);
  const std::vector<TensorId> own = defined_tensors(*subgraph.source);
  const std::unordered_set<TensorId> defined(own.begin(), own.end());
  for (const Declaration& output : subgraph.source->outputs) {
    owner.require({kInvalidGraph, "Subgraph output is an outer scope value being returned directly"},
                  defined.contains(output.tensor), "{} returns the outer tensor {} without an Identity",
                  subgraph.attribute, model.name_of(output.tensor));
  }
  const std::unordered_set<std::string_view> outer = outer_names(subgraph, model);
  for (const Node& node : subgraph.source->nodes) {
    if (node.op == "Constant") continue;  // it becomes an initializer, and those may hide outer names
    for (const TensorId output : node.outputs) {
      if (output == kNoTensor) continue;
      owner.require({kInvalidGraph, "Graph must be in single static assignment (SSA) form"},
                    !outer.contains(model.name_of(output)), "{} defines {}, which an outer graph has already defined",
                    subgraph.attribute, model.name_of(output));
    }
  }
}

}  // namespace

void check_names(CheckContext& context) {
  for (const Op& op : context.graph.live_ops()) {
    if (!op.node->repeats_name || op.caller != nullptr) continue;
    context.diagnostics.report(op, kInvalidGraph, Status::Rejected, "an earlier node has the same name",
                               "two nodes with same node name");
  }
  for (const Subgraph& subgraph : context.graph.subgraphs()) {
    if (subgraph.owner != nullptr) check_scope(context, subgraph);
  }
}

}  // namespace onnxscope::ort
