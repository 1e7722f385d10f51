// The groups of nodes that stay on a target between two visits to another device.
#pragma once

#include "lib/check/context.hpp"
#include "lib/check/target.hpp"

namespace onnxscope {

struct Partitions {
  /// Connected groups of nodes that can each run without leaving the target.
  size_t count = 0;
  /// By Op::index, numbered in execution order. Missing for an op that is not on the target.
  std::vector<std::optional<size_t>> numbers;
};

Partitions find_partitions(const CheckContext& context, const Partitioning& rules = {});

/// A tensor that is produced on one device and read on the other.
struct Crossing {
  const Tensor* tensor = nullptr;
  bool leaves_target = false;
};

std::vector<Crossing> find_crossings(const CheckContext& context);

}  // namespace onnxscope
