#include "lib/profile/weights.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace onnxscope {
namespace {

/// An input that is being traced back.
struct Trail {
  const Tensor* tensor = nullptr;
  bool quantized = false;
  std::optional<int64_t> packed_weights;
};

/// Weights can reach a loop's body as its inputs: carried along unchanged, or stacked and scanned.
bool hands_weights_to_body(const Step& step, size_t input) {
  if (step.bodies.empty() || (!step.is("Loop") && !step.is("Scan"))) return false;
  const size_t from_end = step.inputs.size() - input;
  if (step.is("Scan") && std::cmp_less_equal(from_end, step.node->integer("num_scan_inputs"))) return true;
  const Run& body = step.bodies.front();
  if (from_end > body.inputs.size()) return false;
  return std::ranges::any_of(body.outputs, [&](const Tensor* output) {
    while (output->producer != nullptr && output->producer->is("Identity")) output = output->producer->input(0);
    return output == body.inputs[body.inputs.size() - from_end];
  });
}

void follow_inputs(std::vector<Trail>& trails, const Step& step, const CostRules& rules, const Trail& so_far) {
  const CostRule* rule = rules.find(*step.node);
  for (size_t i = step.inputs.size(); i-- > 0;) {
    const Tensor* input = step.inputs[i];
    if (input == nullptr || input->value.origin != Origin::Constants) continue;
    if (rule != nullptr && !rule->values.contains(i) && !hands_weights_to_body(step, i)) continue;
    Trail& trail =
        trails.emplace_back(input, so_far.quantized || (rule != nullptr && rule->quantized), so_far.packed_weights);
    if (rule != nullptr && rule->packed_weights != nullptr)
      trail.packed_weights = rule->packed_weights(CostContext(step), i);
  }
}

/// Scalars such as an epsilon are settings, and wide integers are indices.
bool is_parameter(const Trail& trail, const Constant& constant, bool feeds_contraction) {
  const bool literal = trail.tensor->producer != nullptr && constant.count == 1 && !feeds_contraction;
  if (constant.dims.empty() || literal) return false;
  if (!is_integer(constant.dtype)) return bit_width(constant.dtype) > 0;
  return trail.quantized || (bit_width(constant.dtype) <= 8 && constant.dtype != DataType::Bool);
}

}  // namespace

int64_t stored_bytes(const Constant& constant) {
  if (constant.sparse_values) return stored_bytes(*constant.sparse_values) + stored_bytes(*constant.sparse_indices);
  return constant.dense_bytes();
}

std::vector<Weight> weights_of(const Step& step, const CostRules& rules) {
  std::vector<Weight> weights;
  const CostRule* rule = rules.find(*step.node);
  const bool is_function_call = rule == nullptr && !step.bodies.empty();
  if (step.origin() == Origin::Constants || is_function_call) return weights;

  std::vector<Trail> trails;
  follow_inputs(trails, step, rules, {});
  std::unordered_set<const Tensor*> seen;
  while (!trails.empty()) {
    const Trail trail = trails.back();
    trails.pop_back();
    if (!seen.insert(trail.tensor).second) continue;
    const Step* producer = trail.tensor->producer;
    const Constant* constant = trail.tensor->value.stored;
    if (constant == nullptr) {
      if (producer != nullptr) follow_inputs(trails, *producer, rules, trail);
      continue;
    }
    if (producer != nullptr && producer->is("Identity")) {
      follow_inputs(trails, *producer, rules, trail);
      continue;
    }
    const bool listed = std::ranges::find(weights, constant, &Weight::constant) != weights.end();
    if (listed || !is_parameter(trail, *constant, rule != nullptr && rule->contracts)) continue;
    weights.push_back({.tensor = trail.tensor,
                       .constant = constant,
                       .params = trail.packed_weights.value_or(constant->count),
                       .bytes = stored_bytes(*constant)});
  }
  return weights;
}

}  // namespace onnxscope
