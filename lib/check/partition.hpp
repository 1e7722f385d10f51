// The runs of nodes that stay on a target between two visits to another device.
#pragma once

#include "lib/check/runtime_graph.hpp"

namespace onnxscope {

struct Partitions {
  /// Connected groups of nodes that can each run in one go.
  size_t count = 0;
  /// The most that lie on one path. No way of merging independent groups gives fewer.
  size_t in_series = 0;
};

/// Whether an op on the target can be in one partition with the op that makes its input. Null if all can.
using Joins = bool (*)(const Tensor& input, const Op& reader);

/// Also numbers each op's partition, in execution order.
Partitions find_partitions(RuntimeGraph& graph, Joins joins = nullptr);

/// The tensors that are made on the target and read off it, or the reverse.
std::vector<const Tensor*> crossing_tensors(RuntimeGraph& graph);

}  // namespace onnxscope
