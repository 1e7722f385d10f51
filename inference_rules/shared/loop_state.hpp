// A guess at one loop-carried value on any iteration, which is weakened until the body preserves it.
#pragma once

#include <vector>

#include "lib/infer/context.hpp"

namespace onnxscope::rules {

/// Each of the value's dims, integer elements and sequence length is taken to be `start + trip * step`. The step is
/// 0 at first, then whatever the body adds, and if that does not hold either, the number is unknown.
class LoopState {
 public:
  explicit LoopState(const Value& initial);

  /// The value after this many iterations.
  Value after(InferContext& n, const Dim& trips) const;
  /// Given what the body made of `before`, weakens the guess and returns false, or confirms it. Symbols from
  /// `trip` on belong to one iteration.
  bool confirm(InferContext& n, const Value& before, const Value& result, const Dim& trip);
  /// Gives up on every number that changes.
  void forget_steps();
  /// Whether unrolling the loop would give no more information.
  bool is_complete() const;

 private:
  void reset(Value pattern);

  Value pattern_;                          // holds the starts
  std::vector<std::optional<Dim>> steps_;  // one for each of its numbers
  bool lost_structure_ = false;
};

}  // namespace onnxscope::rules
