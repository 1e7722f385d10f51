#include "lib/profile/traced_constants.hpp"

#include "lib/support/hash_map.hpp"

namespace onnxscope {
namespace {

/// A simplifier turns the node into an initializer, which keeps the name of the node's output.
bool was_constant_node(const Weight& weight, const Model& model) {
  if (weight.tensor->producer != nullptr) return weight.tensor->producer->is("Constant");
  const std::string_view name = model.name_of(weight.tensor->id);
  const std::string_view last_part = name.substr(name.rfind('/') + 1);
  return last_part.starts_with("Constant_") && last_part.ends_with("output_0");
}

}  // namespace

Wide traced_constant_count(const Profile& profile, const CostRules& rules) {
  const Model& model = *profile.analysis->model;
  HashMap<const Constant*, int64_t> traced;
  Wide learned_filters = 0;
  Wide traced_filters = 0;
  for (const NodeCost& node : profile.nodes) {
    if (node.weights.empty()) continue;
    const CostRule* rule = rules.find(*node.step->node);
    for (const Weight& weight : node.weights) {
      const bool is_traced = was_constant_node(weight, model);
      if (is_traced) traced.emplace(weight.constant, weight.params);
      if (rule != nullptr && rule->contracts) (is_traced ? traced_filters : learned_filters) += weight.params;
    }
  }
  // Some exporters write every weight as a Constant node.
  if (learned_filters <= traced_filters) return 0;
  Wide count = 0;
  for (const auto& [constant, params] : traced) count += params;
  return count;
}

}  // namespace onnxscope
