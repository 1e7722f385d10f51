// Rebuilding an expression with what its scope knows now.
#include <algorithm>

#include "lib/support/checked.hpp"
#include "lib/symbolic/expr.hpp"
#include "lib/symbolic/polynomial.hpp"
#include "lib/symbolic/scope.hpp"
#include "lib/symbolic/solve.hpp"

namespace onnxscope {
namespace {

// Rewrites lead to shorter terms, so they end; the cap is for products of several of them.
constexpr int kMaxRewrites = 8;

Expr simplify_atom(const Atom* atom) {
  if (atom->kind == AtomKind::Symbol) {
    const auto& eliminated = atom->scope->facts().eliminated;
    if (const auto found = eliminated.find(atom->symbol); found != eliminated.end()) return simplify(found->second);
  }
  if (const Interval range = bounds(atom->expr); range.is_point()) return range.low;
  if (atom->kind == AtomKind::Symbol) return atom->expr;
  std::vector<Expr> operands = atom->operands;
  for (Expr& operand : operands) operand = simplify(operand);
  // New facts can still decide among the same operands, which are compared in pairs.
  const bool is_as_before = operands == atom->operands;
  if (is_as_before && !atom->scope->budget().spend(operands.size() * operands.size())) return atom->expr;
  return apply_atom(atom->kind, operands);
}

Expr rewritten(Expr e, const std::vector<Rewrite>& rewrites) {
  for (int round = 0; round < kMaxRewrites; ++round) {
    const Expr before = e;
    for (const Rewrite& rewrite : rewrites) {
      if (!e.mentions(rewrite.pattern.factors.front()->symbols.back())) continue;
      const auto [times, rest] = divide_terms(e, rewrite.pattern);
      e = times * rewrite.replacement + rest;
    }
    if (e == before) break;
  }
  return e;
}

bool is_pair_extremum(const Atom* atom) {
  return (atom->kind == AtomKind::Min || atom->kind == AtomKind::Max) && atom->operands.size() == 2;
}

/// `atom` in terms of `other`, if both choose by the same difference: max(n - 3, 0) is n - min(n, 3).
std::optional<Expr> in_terms_of(const Atom* atom, const Atom* other) {
  const Expr& a = atom->operands[0];
  const Expr& b = atom->operands[1];
  for (const int first : {0, 1}) {
    const Expr& c = other->operands[first];
    const Expr& d = other->operands[1 - first];
    if (a - b != c - d) continue;
    return atom->kind == other->kind ? other->expr + a - c : a + d - other->expr;
  }
  return std::nullopt;
}

/// Lets the pieces of a split tensor add up to its length again.
Expr rejoin_extrema(const Expr& e) {
  std::vector<const Atom*> seen;
  for (const Term& term : e.terms()) {
    const Atom* atom = term.factors.front();
    if (term.factors.size() != 1 || !is_pair_extremum(atom)) continue;
    for (const Atom* other : seen) {
      const auto replacement = in_terms_of(atom, other);
      if (!replacement) continue;
      const Expr joined = e + term.coefficient * (*replacement - atom->expr);
      if (joined.weight() < e.weight()) return rejoin_extrema(joined);
    }
    seen.push_back(atom);
  }
  return e;
}

Expr simplify_variable_part(const Expr& original) {
  Expr e = map_atoms(original, simplify_atom);
  e = rejoin_extrema(rewritten(e, original.scope()->facts().rewrites));
  if (const Interval range = bounds(e); range.is_point()) return range.low;
  if (e.weight() <= 2) return e;
  const auto fitted = fit_single_quotient(e);
  return fitted && fitted->weight() < e.weight() ? *fitted : e;
}

}  // namespace

Expr simplify(const Expr& e) {
  if (e.is_constant()) return e;
  auto& known = e.scope()->memo().simplified;
  try {
    if (const auto found = known.find(e.sum()); found != known.end()) return found->second + e.offset();
    const Expr simple = simplify_variable_part(e.without_offset());
    known[e.sum()] = simple;
    return simple + e.offset();
  } catch (const Unknown&) {
    return e;
  }
}

}  // namespace onnxscope
