// The range and the remainder of an expression under its scope's facts.
#include <algorithm>

#include "lib/support/checked.hpp"
#include "lib/symbolic/expr.hpp"
#include "lib/symbolic/polynomial.hpp"
#include "lib/symbolic/scope.hpp"

namespace onnxscope {
namespace {

constexpr int kEliminationSteps = 96;
constexpr int kEliminationDepth = 8;
constexpr int kFactsPerBound = 2;

/// Where no operand can be 0, a broadcast is the greatest of them.
AtomKind effective_kind(const Atom& atom) {
  const auto positive = [](const Expr& operand) { return bounds(operand).low >= 1; };
  const bool acts_as_max = atom.kind == AtomKind::Broadcast && std::ranges::all_of(atom.operands, positive);
  return acts_as_max ? AtomKind::Max : atom.kind;
}

Interval atom_range(const Atom& atom) {
  if (atom.kind == AtomKind::Symbol) return atom.scope->domain(atom.symbol).range();
  if (atom.kind == AtomKind::Quotient) return floor_div(bounds(atom.numerator()), bounds(atom.divisor()));
  const AtomKind kind = effective_kind(atom);
  Interval range = bounds(atom.operands.front());
  for (const Expr& operand : atom.operands) {
    const Interval next = bounds(operand);
    range.low = kind == AtomKind::Max ? std::max(range.low, next.low) : std::min(range.low, next.low);
    range.high = kind == AtomKind::Min ? std::min(range.high, next.high) : std::max(range.high, next.high);
  }
  return range;
}

/// Treats the terms as independent, which is loose wherever they share a symbol.
Interval termwise_range(const Expr& e) {
  Interval sum = Interval::point(e.offset());
  for (const Term& term : e.terms()) {
    Interval part = Interval::point(term.coefficient);
    for (const Atom* factor : term.factors) part = part * bounds(factor->expr);
    sum = sum + part;
  }
  return sum;
}

/// Whether it is a sum of symbols that neither a fact nor a bound relates, so that the termwise range is exact.
bool has_independent_terms(const Expr& e) {
  return std::ranges::all_of(e.terms(), [&](const Term& term) {
    const Atom* atom = term.factors.front();
    const auto is_number = [](const std::optional<Expr>& limit) { return !limit || limit->is_constant(); };
    return term.factors.size() == 1 && atom->kind == AtomKind::Symbol && is_number(atom->symbol->min) &&
           is_number(atom->symbol->max) && e.scope()->facts().inequalities_on(atom).empty();
  });
}

/// The atom that no other contains: the longest, or else the youngest symbol.
const Atom* outermost_atom(const Expr& e) {
  const Atom* best = e.terms().front().factors.front();
  const auto rank = [](const Atom* atom) { return std::pair(atom->weight, atom->symbols.back()->age); };
  for (const Term& term : e.terms()) {
    for (const Atom* factor : term.factors) {
      if (rank(factor) > rank(best)) best = factor;
    }
  }
  return best;
}

/// Finds a lower bound by replacing one atom at a time with bounds over simpler atoms.
class Eliminator {
 public:
  int64_t lower(const Expr& e, int depth = 0, int facts_used = 0) {
    int64_t best = termwise_range(e).low;
    if (e.is_constant() || depth >= kEliminationDepth || --steps_ < 0) return best;
    if (has_independent_terms(e) || !e.scope()->budget().spend(e.weight())) return best;
    try {
      if (facts_used < kFactsPerBound) best = std::max(best, lower_by_facts(e, depth + 1, facts_used + 1));
      return std::max(best, lower_by_atom(e, depth + 1, facts_used));
    } catch (const Unknown&) {
      return best;
    }
  }

 private:
  static int64_t unscaled(int64_t bound, int64_t scale) {
    return bound == -kInfinity ? bound : checked::ceil_div(bound, scale);
  }

  /// With f >= 0 known, e is at least e - k*f; k is chosen to cancel a term.
  int64_t lower_by_facts(const Expr& e, int depth, int facts_used) {
    int64_t best = -kInfinity;
    for (const Term& term : e.terms()) {
      for (const Expr& fact : e.scope()->facts().inequalities_on(term.factors.front())) {
        const auto like = std::ranges::find(fact.terms(), term.factors, &Term::factors);
        if (like == fact.terms().end() || (like->coefficient < 0) != (term.coefficient < 0)) continue;
        const int64_t scale = checked::abs(like->coefficient);
        const Expr rest = e * scale - fact * checked::abs(term.coefficient);
        best = std::max(best, unscaled(lower(rest, depth, facts_used), scale));
      }
    }
    return best;
  }

  /// cofactor*atom + rest, at some stage of the search.
  struct Split {
    const Atom& atom;
    Expr cofactor;
    Expr rest;
    bool rising;
    bool falling;
    int depth;
    int facts_used;
  };

  int64_t lower_by_atom(const Expr& e, int depth, int facts_used) {
    const Atom& atom = *outermost_atom(e);
    const auto [cofactor, rest] = divide_terms(e, &atom);
    const Interval sign = termwise_range(cofactor);
    const Split split{atom, cofactor, rest, sign.low >= 0, sign.high <= 0, depth, facts_used};
    if (atom.kind != AtomKind::Symbol && atom.kind != AtomKind::Quotient) return lower_by_choice(split);
    if (!split.rising && !split.falling) return -kInfinity;
    return atom.kind == AtomKind::Symbol ? lower_by_symbol(split) : lower_by_quotient(split);
  }

  int64_t lower_at(const Split& split, const Expr& value) {
    return lower(split.cofactor * value + split.rest, split.depth, split.facts_used);
  }

  int64_t lower_by_symbol(const Split& split) {
    const std::optional<Expr>& limit = split.rising ? split.atom.symbol->min : split.atom.symbol->max;
    const int64_t by_formula = limit && !limit->is_constant() ? lower_at(split, *limit) : -kInfinity;
    const Interval range = atom_range(split.atom);
    if (split.rising ? !range.has_low() : !range.has_high()) return by_formula;
    return std::max(by_formula, lower_at(split, split.rising ? range.low : range.high));
  }

  int64_t lower_by_quotient(const Split& split) {
    const auto& [atom, cofactor, rest, rising, falling, depth, facts_used] = split;
    const Expr& x = atom.numerator();
    const Expr& d = atom.divisor();
    if (bounds(d).low < 1) return -kInfinity;
    const Expr multiple = rising ? x - d + 1 : x;  // x - d + 1 <= d*(x//d) <= x
    if (d.is_constant()) return unscaled(lower(cofactor * multiple + rest * d, depth, facts_used), d.offset());
    if (const auto times = divide_exactly(cofactor, d)) return lower(*times * multiple + rest, depth, facts_used);
    return falling && bounds(x).low >= 0 ? lower_at(split, x) : -kInfinity;
  }

  /// The atom is one of its operands. If it is the one that makes the whole greatest, any of them gives a bound.
  int64_t lower_by_choice(const Split& split) {
    if (!split.atom.scope->budget().spend(split.atom.weight * split.atom.operands.size())) return -kInfinity;
    const AtomKind kind = effective_kind(split.atom);
    const bool greatest = (kind == AtomKind::Max && split.rising) || (kind == AtomKind::Min && split.falling);
    int64_t result = greatest ? -kInfinity : kInfinity;
    for (const Expr& operand : split.atom.operands) {
      const int64_t bound = lower_at(split, operand);
      result = greatest ? std::max(result, bound) : std::min(result, bound);
    }
    return result;
  }

  int steps_ = kEliminationSteps;
};

Interval refined_range(const Expr& e, Interval range) {
  try {
    range = intersection(range, {.low = Eliminator().lower(e), .high = -Eliminator().lower(-e)});
    const auto [modulus, remainder] = congruence(e);
    if (modulus == 0) return Interval::point(remainder);
    Interval aligned = range;
    if (range.has_low()) {
      aligned.low = checked::add(range.low, checked::mod(checked::sub(remainder, range.low), modulus));
    }
    if (range.has_high()) {
      aligned.high = checked::sub(range.high, checked::mod(checked::sub(range.high, remainder), modulus));
    }
    return aligned;
  } catch (const Unknown&) {
    return range;
  }
}

Congruence atom_congruence(const Atom& atom) {
  if (atom.kind == AtomKind::Symbol) return atom.scope->domain(atom.symbol).congruence();
  if (atom.kind == AtomKind::Quotient) {
    const Congruence numerator = congruence(atom.numerator());
    const auto d = atom.divisor().constant();
    if (!d || numerator.modulus % *d != 0) return {};
    return Congruence::of(numerator.modulus / *d, checked::floor_div(numerator.remainder, *d));
  }
  Congruence result = congruence(atom.operands.front());
  for (const Expr& operand : std::span(atom.operands).subspan(1)) result = either(result, congruence(operand));
  return result;
}

}  // namespace

Interval bounds(const Expr& e) {
  if (e.is_constant()) return Interval::point(e.offset());
  auto& known = e.scope()->memo().bounds;
  if (const auto found = known.find(e.sum()); found != known.end()) {
    return found->second + Interval::point(e.offset());
  }
  const Expr variable = e.without_offset();
  const Atom* atom = variable.as_atom();
  const Interval rough = atom != nullptr ? atom_range(*atom) : termwise_range(variable);
  known[e.sum()] = rough;  // refining may ask about this expression again
  const Interval refined = refined_range(variable, rough);
  known[e.sum()] = refined;
  return refined + Interval::point(e.offset());
}

Congruence congruence(const Expr& e) {
  try {
    Congruence sum = Congruence::of(0, e.offset());
    for (const Term& term : e.terms()) {
      Congruence part = Congruence::of(0, term.coefficient);
      for (const Atom* factor : term.factors) part = part * atom_congruence(*factor);
      sum = sum + part;
    }
    return sum;
  } catch (const Unknown&) {
    return {};
  }
}

}  // namespace onnxscope
