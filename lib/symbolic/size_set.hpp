// The values that one symbol may take: a range, thinned to some remainders of a period.
#pragma once

#include <vector>

#include "lib/symbolic/condition.hpp"
#include "lib/symbolic/interval.hpp"

namespace onnxscope {

class SizeSet {
 public:
  SizeSet() = default;
  /// `remainders[r]` says whether values that leave r are members; its size is the period.
  explicit SizeSet(Interval range, std::vector<bool> remainders = {});

  /// Its finite ends are members.
  Interval range() const { return range_; }
  int64_t period() const { return remainders_.empty() ? 1 : std::ssize(remainders_); }
  const std::vector<bool>& remainders() const { return remainders_; }
  Congruence congruence() const;
  bool empty() const { return range_.low > range_.high; }
  bool contains(int64_t value) const { return range_.contains(value) && allows_remainder_of(value); }
  bool allows_remainder_of(int64_t value) const;

  SizeSet within(Interval range) const { return SizeSet(intersection(range_, range), remainders_); }

  /// Such as `(x + 7) % 32 < 8`, written without the help of any fact.
  Condition remainder_condition(const Symbol* symbol) const;

 private:
  Interval range_;
  std::vector<bool> remainders_;  // of the shortest period; empty when that is 1
  Congruence congruence_;
};

}  // namespace onnxscope
