// Counts the zeros among the weights. The only part of onnxscope that reads them all.
#pragma once

#include <functional>

#include "lib/profile/profile.hpp"

namespace onnxscope {

/// Is told the share of the weights that has been read.
using Progress = std::function<void(double)>;

/// Weights that cannot be judged are left out, and get a note in the profile.
void measure_sparsity(Profile& profile, const CostRules& rules, const Progress& progress = {});

}  // namespace onnxscope
