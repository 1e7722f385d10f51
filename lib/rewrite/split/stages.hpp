// Decides which nodes of the main graph go into which part.
#pragma once

#include <optional>
#include <vector>

#include "lib/infer/analysis.hpp"

namespace onnxscope::rewrite {

/// A node of the main graph, as the planner sees it.
struct Task {
  enum class Kind : uint8_t {
    Constant,  // it is copied into each part that needs it
    Anywhere,  // the runtime folds it, or keeps it on the host
    OnTarget,
    OffTarget,
  };

  const Step* step = nullptr;
  Kind kind = Kind::Anywhere;
  std::optional<size_t> partition;
  double macs = 0;
  /// What depends on it goes into a later part.
  bool ends_part = false;
};

struct Stage {
  bool is_on_target = false;
  /// Positions in the list of tasks, in ascending order.
  std::vector<size_t> tasks;
};

struct StagingOptions {
  /// Partitions are kept on the target, the largest first, until they hold this share of the MACs that can run there.
  double wanted_share = 0;
  /// Whether a part may hold only one partition, as it must where the runtime would switch devices between two.
  bool keeps_partitions_apart = true;
};

/// The tasks must be in execution order. The stages are too.
std::vector<Stage> plan_stages(const std::vector<Task>& tasks, const StagingOptions& options);

}  // namespace onnxscope::rewrite
