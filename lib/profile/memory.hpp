// Activation memory along the execution order.
//
// A tensor lives from the node that writes it to the last that reads it. Inputs live from the start, and outputs to
// the end. Nothing is computed in place, and what follows from constants alone is not an activation.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "lib/infer/analysis.hpp"
#include "lib/profile/count.hpp"

namespace onnxscope {

struct Lifetime {
  const Tensor* tensor = nullptr;
  Count bytes;
  uint32_t first = 0;  // positions in Timeline::steps
  uint32_t last = 0;
};

struct Timeline {
  std::vector<const Step*> steps;   // a body's steps come before their owner
  std::vector<Lifetime> lifetimes;  // in the order in which they begin
  std::vector<const Tensor*> unsized;

  using Visit = std::function<void(size_t)>;
  /// Calls `begin` and `end` with the index of each lifetime, and `during` with each position in between.
  void replay(const Visit& begin, const Visit& during, const Visit& end) const;

  Timeline with(const Bindings& bindings) const;
  /// With every tensor as large as it can be at any accepted size; nothing if one has no bound.
  std::optional<Timeline> at_limit() const;
};

Timeline timeline_of(const Analysis& analysis);

struct Peak {
  Count bytes;
  /// If not, the true peak may be higher: a size is unknown or depends on data, or another node peaks at other sizes.
  bool exact = true;
  /// Where sizes depend on data: the peak with each at its largest, which is then what `step` and `live` describe.
  std::optional<Count> at_most;
  const Step* step = nullptr;
  std::vector<Lifetime> live;  // largest first
};

Peak find_peak(const Timeline& timeline);

}  // namespace onnxscope
