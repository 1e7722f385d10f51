#include "lib/check/size_limits.hpp"

#include <algorithm>

#include "lib/symbolic/checked.hpp"
#include "lib/symbolic/printer.hpp"

namespace onnxscope {
namespace {

// Limits that are compared pairwise. Real models have a few that no other implies.
constexpr size_t kMostCompared = 32;

bool is_at_least_as_tight(const Condition& a, const Condition& b) try {
  const bool both_limits = a.kind() == Condition::Kind::NonNegative && b.kind() == a.kind();
  return both_limits && bounds(b.expr() - a.expr()).low >= 0;
} catch (const ArithmeticError&) {
  return false;
}

}  // namespace

void SizeLimits::add(const Condition& condition) {
  if (!seen_.insert(condition).second) return;
  if (condition.kind() == Condition::Kind::All) {
    for (const Condition& part : condition.parts()) add(part);
    return;
  }
  if (tightest_.size() < kMostCompared) {
    if (std::ranges::any_of(tightest_, [&](const Condition& kept) { return is_at_least_as_tight(kept, condition); })) {
      return;
    }
    std::erase_if(tightest_, [&](const Condition& kept) { return is_at_least_as_tight(condition, kept); });
  }
  tightest_.push_back(condition);
}

std::string SizeLimits::text() const {
  return to_string(Condition::junction(Condition::Kind::All, tightest_));
}

}  // namespace onnxscope
