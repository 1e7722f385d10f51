// The runs of nodes that stay on a target between two visits to another device.
#pragma once

#include "lib/check/placement.hpp"

namespace onnxscope {

struct Partitions {
  /// Connected groups of nodes that can each run in one go.
  size_t count = 0;
  /// The most that lie on one path. No way of merging independent groups gives fewer.
  size_t in_series = 0;
};

/// Uncertain nodes count as on the target.
Partitions find_partitions(const std::vector<NodePlacement>& nodes);

}  // namespace onnxscope
