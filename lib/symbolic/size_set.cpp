#include "lib/symbolic/size_set.hpp"

#include <algorithm>

#include "lib/support/checked.hpp"
#include "lib/symbolic/scope.hpp"

namespace onnxscope {
namespace {

size_t shortest_period(const std::vector<bool>& pattern) {
  for (ptrdiff_t period = 1; period < std::ssize(pattern); ++period) {
    const bool divides_length = std::ssize(pattern) % period == 0;
    if (divides_length && std::equal(pattern.begin() + period, pattern.end(), pattern.begin())) return period;
  }
  return pattern.size();
}

}  // namespace

SizeSet::SizeSet(Interval range, std::vector<bool> remainders) : range_(range) {
  if (remainders.empty()) return;
  const auto first = std::ranges::find(remainders, true);
  if (first == remainders.end()) {
    range_ = {.low = 1, .high = 0};
    return;
  }
  const int64_t first_remainder = first - remainders.begin();
  remainders.resize(shortest_period(remainders));
  if (remainders.size() == 1) return;

  remainders_ = std::move(remainders);
  congruence_ = Congruence::of(period(), first_remainder);
  for (int64_t r = 0; r < period(); ++r) {
    if (allows_remainder_of(r)) congruence_ = either(congruence_, Congruence::of(period(), r));
  }
  while (range_.has_low() && !empty() && !allows_remainder_of(range_.low)) range_.low = checked::add(range_.low, 1);
  while (range_.has_high() && !empty() && !allows_remainder_of(range_.high)) --range_.high;
}

Congruence SizeSet::congruence() const {
  return range_.is_point() ? Congruence::of(0, range_.low) : congruence_;
}

bool SizeSet::allows_remainder_of(int64_t value) const {
  return remainders_.empty() || remainders_[checked::mod(value, period())];
}

Condition SizeSet::remainder_condition(const Symbol* symbol) const {
  if (period() == 1) return true;
  const auto remainder = [&](int64_t shift) {
    const Expr x = symbol->atom->expr + shift;
    return x - period() * x.scope()->pool().atom(AtomKind::Quotient, {x, period()});
  };
  Condition any = false;
  for (int64_t start = 0; start < period(); ++start) {
    if (!allows_remainder_of(start) || allows_remainder_of(start - 1)) continue;
    int64_t length = 1;
    while (allows_remainder_of(start + length)) ++length;
    if (length == 1) {
      any = any || equal(remainder(0), start);
    } else if (length == period() - 1) {
      any = unequal(remainder(0), checked::mod(start - 1, period()));
    } else {
      any = any || remainder(checked::mod(-start, period())) < length;
    }
  }
  return any;
}

}  // namespace onnxscope
