#pragma once

#include "lib/profile/cost_rule.hpp"

namespace onnxscope {

/// The rules of every family below. docs/profile.md gives their formulas.
const CostRules& cost_rules();

namespace costs {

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
