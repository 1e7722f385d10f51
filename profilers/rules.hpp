#pragma once

#include "lib/profile/cost_rule.hpp"

namespace onnxscope {

/// The rules of every family below. docs/profile.md gives their formulas.
const CostRules& cost_rules();

namespace costs {

// A position at which no node has an input.
inline constexpr size_t kAbsent = SIZE_MAX;

/// For an operator whose MACs the shapes do not decide.
[[noreturn]] Cost data_dependent(const CostContext& n);

void add_attention_rules(CostRules& rules);
void add_convolution_rules(CostRules& rules);
void add_elementwise_rules(CostRules& rules);
void add_matmul_rules(CostRules& rules);
void add_movement_rules(CostRules& rules);
void add_normalization_rules(CostRules& rules);
void add_recurrent_rules(CostRules& rules);
void add_reduction_rules(CostRules& rules);

}  // namespace costs
}  // namespace onnxscope
