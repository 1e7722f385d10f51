// Which stored tensors are parameters, and of which node.
#pragma once

#include <vector>

#include "lib/profile/cost_rule.hpp"

namespace onnxscope {

struct Weight {
  const Tensor* tensor = nullptr;
  const Constant* constant = nullptr;
  int64_t params = 0;
  int64_t bytes = 0;
};

int64_t stored_bytes(const Constant& constant);

/// The weights that a step computes with, each once, traced back through nodes that only work on constants.
/// Those nodes have none of their own.
std::vector<Weight> weights_of(const Step& step, const CostRules& rules);

}  // namespace onnxscope
