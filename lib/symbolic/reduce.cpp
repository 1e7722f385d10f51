// The prover: takes out of a condition what the facts decide, and leaves the rest in its plainest form.
#include <algorithm>
#include <array>

#include "lib/support/checked.hpp"
#include "lib/symbolic/condition.hpp"
#include "lib/symbolic/division.hpp"
#include "lib/symbolic/polynomial.hpp"
#include "lib/symbolic/scope.hpp"
#include "lib/symbolic/solve.hpp"

namespace onnxscope {
namespace {

using Kind = Condition::Kind;

constexpr int kMaxUnfoldingDepth = 5;

Condition reduce_at(const Condition& condition, int depth);

std::optional<bool> decided_by_bounds(Kind kind, const Expr& e) {
  const Interval range = bounds(e);
  if (kind == Kind::NonNegative) {
    if (range.low >= 0 || range.high < 0) return range.low >= 0;
    return std::nullopt;
  }
  if (!range.contains(0) || !congruence(e).contains(0)) return false;
  if (range.is_point() || clear_exact_quotients(e).numerator == 0) return true;
  return std::nullopt;
}

/// Divides out what cannot change the sign: the coefficients' common divisor, and positive factors.
Expr primitive(const Expr& e) {
  Term common = common_factor(std::array{e});
  std::erase_if(common.factors, [](const Atom* factor) { return bounds(factor->expr).low < 1; });
  const Expr rest = common == Term() ? e : divide_terms(e, common).quotient;
  const int64_t scale = content(rest);
  if (scale <= 1) return rest;
  // Rounding the offset down is right for >= 0. An equality gets here only if the division is exact.
  const Expr variable = divide_terms(rest.without_offset(), Term{.coefficient = scale}).quotient;
  return variable + checked::floor_div(rest.offset(), scale);
}

/// Solves `±(x//d) + c` for x.
std::optional<Condition> unfold_quotient(Kind kind, const Expr& e) {
  const Term& term = e.terms().front();
  const Atom* atom = term.factors.front();
  const bool alone = e.terms().size() == 1 && term.factors.size() == 1 && checked::abs(term.coefficient) == 1;
  if (!alone || atom->kind != AtomKind::Quotient || bounds(atom->divisor()).low < 1) return std::nullopt;
  const Expr q = Expr(e.offset()) * -term.coefficient;
  const Condition at_least = atom->numerator() >= q * atom->divisor();
  const Condition at_most = atom->numerator() < (q + 1) * atom->divisor();
  if (kind == Kind::Zero) return at_least && at_most;
  return term.coefficient > 0 ? at_least : at_most;
}

/// A product of sizes is positive, or 1, when each of them is.
std::optional<Condition> unfold_product(Kind kind, const Expr& e) {
  const Term& term = e.terms().front();
  if (e.terms().size() != 1 || term.factors.size() == 1 || term.coefficient != 1 || e.offset() != -1) {
    return std::nullopt;
  }
  Condition all;
  for (const Atom* factor : term.factors) {
    if (bounds(factor->expr).low < 0) return std::nullopt;
    all = all && Condition::comparison(kind, factor->expr - 1);
  }
  return all;
}

/// Writes `c*min(a, b) + rest` as conditions on `c*a + rest` and `c*b + rest`.
Condition unfold_extremum(Kind kind, const Expr& e, const Term& term) {
  const Atom* atom = term.factors.front();
  const Expr rest = e - from_term(term);
  const bool least = (atom->kind == AtomKind::Min) == (term.coefficient > 0);
  Condition all;
  Condition any = false;
  for (const Expr& operand : atom->operands) {
    const Expr value = term.coefficient * operand + rest;
    all = all && (least ? value >= 0 : value <= 0);
    any = any || Condition::comparison(kind, value);
  }
  if (kind == Kind::Zero) return all && any;
  return least ? all : any;
}

/// An equality next to the inequalities that it implies, as unfolding leaves them, says all.
Condition without_implied_sides(const Condition& condition) {
  if (condition.kind() != Kind::All) return condition;
  std::vector<Condition> parts = condition.parts();
  for (const Condition& part : condition.parts()) {
    if (part.kind() != Kind::Zero) continue;
    std::erase(parts, part.expr() >= 0);
    std::erase(parts, part.expr() <= 0);
  }
  return Condition::junction(Kind::All, std::move(parts));
}

std::optional<Condition> unfolded(Kind kind, const Expr& e, int depth) {
  if (const auto plain = unfold_quotient(kind, e)) return reduce_at(*plain, depth);
  if (const auto plain = unfold_product(kind, e)) return reduce_at(*plain, depth);
  for (const Term& term : e.terms()) {
    const AtomKind outer = term.factors.front()->kind;
    if (term.factors.size() != 1 || (outer != AtomKind::Min && outer != AtomKind::Max)) continue;
    if (!e.scope()->budget().spend(e.weight() * term.factors.front()->operands.size())) break;
    Condition cases = reduce_at(unfold_extremum(kind, e, term), depth);
    const bool plainer = cases.kind() != Kind::Any && std::ranges::all_of(cases.parts(), &Condition::is_comparison);
    if (plainer || cases.is_false()) return cases;
    break;
  }
  return std::nullopt;
}

Condition reduce_comparison(Kind kind, const Expr& original, int depth) {
  if (kind == Kind::NonZero) {
    const Condition zero = reduce_at(Condition::comparison(Kind::Zero, original), depth);
    if (zero.kind() == Kind::Zero && bounds(zero.expr()).low == 0) return reduce_at(zero.expr() > 0, depth);
    if (zero.kind() == Kind::Zero && bounds(zero.expr()).high == 0) return reduce_at(zero.expr() < 0, depth);
    return !zero;
  }
  const Expr simple = simplify(original);
  if (simple.is_constant()) return Condition::comparison(kind, simple);
  if (const auto truth = decided_by_bounds(kind, simple)) return *truth;
  const Expr e = primitive(simple);
  if (depth >= kMaxUnfoldingDepth) return Condition::comparison(kind, simple);
  if (e != simple) {
    const bool exact = divide_exactly(simple, e).has_value();
    if (kind == Kind::Zero && !exact) return false;
    return reduce_at(Condition::comparison(kind, e), depth + 1);
  }
  return unfolded(kind, e, depth + 1).value_or(Condition::comparison(kind, e));
}

Condition reduce_parts(const Condition& condition, int depth) {
  if (condition.is_comparison()) return reduce_comparison(condition.kind(), condition.expr(), depth);
  std::vector<Condition> parts;
  for (const Condition& part : condition.parts()) {
    parts.push_back(reduce_at(part, depth));
    if (condition.kind() == Kind::All ? parts.back().is_false() : parts.back().is_true()) break;
  }
  return without_implied_sides(Condition::junction(condition.kind(), std::move(parts)));
}

Condition reduce_whole(const Condition& condition, int depth) {
  Condition rest = reduce_parts(condition, depth);
  if (rest.scope() == nullptr) return rest;
  const auto& stated = rest.scope()->facts().stated;
  if (stated.contains(rest)) return true;
  if (stated.contains(!rest)) return false;
  if (const auto symbols = rest.symbols(); symbols.size() == 1) {
    const auto solution = solve(rest, symbols.front());
    if (solution && (solution->always || solution->hull.empty())) return solution->always;
  }
  return rest;
}

Condition reduce_at(const Condition& condition, int depth) {
  if (condition.scope() == nullptr) return condition;
  auto& known = condition.scope()->memo().reduced;
  if (const auto found = known.find(condition); found != known.end()) return found->second;
  try {
    Condition rest = reduce_whole(condition, depth);
    if (depth == 0 || rest.scope() == nullptr) known.emplace(condition, rest);
    return rest;
  } catch (const Unknown&) {
    return condition;
  }
}

}  // namespace

Condition reduce(const Condition& condition) {
  return reduce_at(condition, 0);
}

}  // namespace onnxscope
