// From the constraints as they were met to the few lines that a reader needs.
#include <algorithm>

#include "lib/symbolic/scope.hpp"
#include "lib/symbolic/solve.hpp"

namespace onnxscope {
namespace {

using Facet = Constraint::Facet;

// Each is tested against all the others.
constexpr size_t kMaxConstraintsToPrune = 32;

bool is_required_of(const Constraint& constraint, const Symbol* symbol) {
  return constraint.reason.kind == ConstraintKind::Required && constraint.holds.symbols() == std::vector{symbol};
}

/// Replaces all that is required of a symbol by one constraint, where some of it is not in solved form.
void merge_unsolved(std::vector<Constraint>& constraints) {
  std::vector<const Symbol*> symbols;
  for (const Constraint& constraint : constraints) {
    const Symbol* symbol = constraint.holds.symbols().front();
    const bool listed = std::ranges::find(symbols, symbol) != symbols.end();
    if (!listed && constraint.facet == Facet::Unsolved && is_required_of(constraint, symbol)) symbols.push_back(symbol);
  }
  for (const Symbol* symbol : symbols) {
    Constraint merged{.facet = Facet::Remainder, .symbol = symbol};
    for (const Constraint& constraint : constraints) {
      if (!is_required_of(constraint, symbol)) continue;
      merged.holds = merged.holds && constraint.holds;
      merged.reason = constraint.reason;
    }
    const auto solution = solve_piecewise(merged.holds, symbol);
    if (!solution) continue;
    merged.holds = solution->holds;
    merged.sufficient = solution->regular;
    std::erase_if(constraints, [&](const Constraint& constraint) { return is_required_of(constraint, symbol); });
    constraints.push_back(std::move(merged));
  }
}

}  // namespace

std::vector<Constraint> Scope::essential_constraints() {
  std::vector<Constraint> kept = facts_.constraints;
  for (Constraint& constraint : kept) {
    const auto is_unsolved = [&](const Constraint& c) {
      return c.facet == Facet::Unsolved && is_required_of(c, constraint.symbol);
    };
    if (constraint.facet == Facet::Remainder && std::ranges::none_of(kept, is_unsolved))
      constraint.sufficient = domain(constraint.symbol);
  }
  const Supposition afresh(*this);
  facts_ = {};
  merge_unsolved(kept);
  // Solved ones go first: the others may divide by what they keep from being zero.
  std::ranges::stable_partition(kept, [](const Constraint& c) { return c.facet != Facet::Unsolved; });

  const auto follows = [&](const Constraint& candidate) {
    budget_.grant();
    if (!budget_.spend(kept.size() * kept.size())) return false;
    const Supposition others(*this);
    for (const Constraint& other : kept) {
      // What the model requires is not made superfluous by what was only given or assumed.
      const bool counts = &other != &candidate && other.reason.kind <= candidate.reason.kind;
      if (counts && !suppose(other.holds)) return false;
    }
    return surely(candidate.holds);
  };
  for (size_t i = std::min(kept.size(), kMaxConstraintsToPrune); i-- > 0;) {
    if (follows(kept[i])) kept.erase(kept.begin() + static_cast<ptrdiff_t>(i));
  }
  return kept;
}

}  // namespace onnxscope
