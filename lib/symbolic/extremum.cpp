// min, max and broadcast in normal form: a sorted set of operands, none of which can be left out.
#include <algorithm>

#include "lib/support/checked.hpp"
#include "lib/symbolic/expr.hpp"
#include "lib/symbolic/scope.hpp"

namespace onnxscope {
namespace {

bool never_above(const Expr& a, const Expr& b) {
  if (a.sum() == b.sum()) return a.offset() <= b.offset();
  if (a.is_constant() || b.is_constant()) return bounds(a).high <= bounds(b).low;
  return a.scope()->budget().spend(a.weight() + b.weight()) && bounds(b - a).low >= 0;
}

/// Whether `kept` makes `other` superfluous among the operands.
bool decides(AtomKind kind, const Expr& kept, const Expr& other) {
  if (kind == AtomKind::Min) return never_above(kept, other);
  if (kind == AtomKind::Max) return never_above(other, kept);
  // Operands that are not 1 are equal, so one that is never 1, or never the smaller, is the result.
  const bool never_smaller = bounds(other).low >= 1 && never_above(other, kept);
  return other == 1 || other == kept || !bounds(kept).contains(1) || never_smaller;
}

/// The operands that `e` contributes: min(min(x, y) + 1, z) is min(x + 1, y + 1, z).
std::vector<Expr> operands_of(AtomKind kind, const Expr& e) {
  const Atom* atom = e.without_offset().as_atom();
  const bool nested = atom != nullptr && atom->kind == kind && (kind != AtomKind::Broadcast || e.offset() == 0);
  if (!nested) return {e};
  std::vector<Expr> operands = atom->operands;
  for (Expr& operand : operands) operand += e.offset();
  return operands;
}

Expr combine(AtomKind kind, Expr a, Expr b) {
  if (b.weight() < a.weight()) std::swap(a, b);  // of two equal values, keep the shorter
  if (decides(kind, a, b)) return a;
  if (decides(kind, b, a)) return b;

  std::vector<Expr> operands = operands_of(kind, a);
  for (const Expr& next : operands_of(kind, b)) {
    if (std::ranges::any_of(operands, [&](const Expr& kept) { return decides(kind, kept, next); })) continue;
    std::erase_if(operands, [&](const Expr& old) { return decides(kind, next, old); });
    operands.push_back(next);
  }
  if (operands.size() == 1) return operands.front();
  std::ranges::sort(operands, [](const Expr& x, const Expr& y) { return std::is_lt(compare(x, y)); });
  return b.scope()->pool().atom(kind, std::move(operands));
}

}  // namespace

Expr min(const Expr& a, const Expr& b) {
  return combine(AtomKind::Min, a, b);
}

Expr max(const Expr& a, const Expr& b) {
  return combine(AtomKind::Max, a, b);
}

Expr broadcast(const Expr& a, const Expr& b) {
  return combine(AtomKind::Broadcast, a, b);
}

Expr clamp(const Expr& value, const Expr& low, const Expr& high) {
  return min(max(value, low), high);
}

Expr abs(const Expr& value) {
  return max(value, -value);
}

}  // namespace onnxscope
