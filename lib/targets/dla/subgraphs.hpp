// The pieces that DLA runs in one go, and what a build needs of them.
#pragma once

#include "lib/check/context.hpp"
#include "lib/check/target.hpp"
#include "lib/targets/dla/platform.hpp"

namespace onnxscope::dla {

/// A reshape on the GPU or a change of batch lies between layers that cannot be in one subgraph.
bool joins(const Tensor& input, const Op& reader);

void review_subgraphs(CheckContext& context, const Platform& platform);

inline constexpr Partitioning kPartitioning = {.joins = joins, .siblings_share = true};

}  // namespace onnxscope::dla
