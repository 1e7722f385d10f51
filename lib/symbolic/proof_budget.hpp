// A limit on the work of proving. Without it, a few nodes over many symbols could take hours.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>

namespace onnxscope {

/// A proof that it refuses is not made. That can leave a formula longer or a question open, but never wrong.
class ProofBudget {
 public:
  /// Adds one node's share, and saves what earlier nodes left for the few that need much.
  void grant() { left_ = std::min(left_ + kShare, kMostSaved); }
  /// A new budget has no limit until the first grant, and none after this.
  void lift() { left_ = kUnlimited; }

  /// A unit is about one visit to one symbol.
  [[nodiscard]] bool spend(std::integral auto units) {
    if (static_cast<int64_t>(units) > left_) return false;
    left_ -= static_cast<int64_t>(units);
    return true;
  }

 private:
  static constexpr int64_t kShare = 1'500;
  static constexpr int64_t kMostSaved = 1'000'000;
  static constexpr int64_t kUnlimited = INT64_MAX / 2;

  int64_t left_ = kUnlimited;
};

}  // namespace onnxscope
