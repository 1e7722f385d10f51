#pragma once

#include "lib/profile/profile.hpp"

namespace onnxscope {

/// How many of the parameters were not learned, such as a detector's anchor grids, as far as the graph tells.
/// An exporter that keeps the learned weights in initializers writes what the model's code computes as Constant nodes.
Wide traced_constant_count(const Profile& profile, const CostRules& rules);

}  // namespace onnxscope
