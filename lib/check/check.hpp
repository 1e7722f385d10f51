// The entry point of placement.
#pragma once

#include "lib/check/target.hpp"
#include "lib/infer/context.hpp"
#include "lib/profile/cost_rule.hpp"

namespace onnxscope {

/// Throws InputError for an attribute of the wrong type.
Placement check(const Analysis& analysis, const Target& target, const InferRules& infer_rules,
                const CostRules& cost_rules);

}  // namespace onnxscope
