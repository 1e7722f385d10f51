// How good a placement is, for telling whether a rewrite helps.
#pragma once

#include <functional>

#include "lib/check/placement.hpp"

namespace onnxscope::rewrite {

/// Checks a model against the user's target.
using Place = std::function<Placement(const Analysis&)>;

/// Lower is better, and the first count that differs decides.
struct PlacementScore {
  size_t rejected = 0;
  size_t fallback = 0;
  /// The convolutions and matrix products among the fallbacks.
  size_t products_off_target = 0;
  size_t uncertain = 0;

  void add(Status status, std::string_view op = {});
  auto operator<=>(const PlacementScore&) const = default;
};

PlacementScore score_nodes(const Placement& placement);
/// With the findings on the model as a whole.
PlacementScore score_model(const Placement& placement);

/// The positions in Placement::nodes of the main graph's nodes that a rewrite could help.
std::vector<size_t> nodes_to_rewrite(const Placement& placement);

}  // namespace onnxscope::rewrite
