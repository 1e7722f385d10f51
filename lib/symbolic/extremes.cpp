#include "lib/symbolic/extremes.hpp"

#include <algorithm>
#include <unordered_map>

#include "lib/support/checked.hpp"
#include "lib/symbolic/polynomial.hpp"

namespace onnxscope {
namespace {

// Symbols are bounded by older symbols, in a chain as long as the model. Past this depth their numeric range serves.
constexpr int kMaxChainDepth = 200;

bool is_determined(const Expr& e) {
  return std::ranges::all_of(e.symbols(), &Symbol::is_determined);
}

class Extremes {
 public:
  std::optional<Expr> of(const Expr& e, bool upper) {
    if (is_determined(e)) return e;
    auto& known = upper ? upper_ : lower_;
    if (const auto found = known.find(e); found != known.end()) return found->second;
    const Interval range = bounds(e);
    std::optional<Expr> result;
    if (++depth_ < kMaxChainDepth) result = of_terms(e, upper);
    --depth_;
    if (upper && range.has_high()) result = min(result.value_or(range.high), range.high);
    if (!upper && range.has_low()) result = max(result.value_or(range.low), range.low);
    return known[e] = result;
  }

 private:
  std::optional<Expr> of_terms(const Expr& e, bool upper) {
    Expr sum = e.offset();
    for (const Term& term : e.terms()) {
      Expr part = term.coefficient;
      for (const Atom* factor : term.factors) {
        if (term.factors.size() > 1 && bounds(factor->expr).low < 0) return std::nullopt;
        const bool factor_upper = upper == (term.coefficient > 0);
        const auto extreme = e.as_atom() != nullptr ? of_atom(*factor, upper) : of(factor->expr, factor_upper);
        if (!extreme) return std::nullopt;
        part *= *extreme;
      }
      sum += part;
    }
    return sum;
  }

  std::optional<Expr> of_atom(const Atom& atom, bool upper) {
    if (atom.kind == AtomKind::Symbol) {
      const std::optional<Expr>& limit = upper ? atom.symbol->max : atom.symbol->min;
      return limit ? of(*limit, upper) : std::nullopt;
    }
    if (atom.kind == AtomKind::Quotient) {
      if (bounds(atom.divisor()).low < 1) return std::nullopt;
      if (!is_determined(atom.divisor()) && bounds(atom.numerator()).low < 0) return std::nullopt;
      const auto numerator = of(atom.numerator(), upper);
      const auto divisor = of(atom.divisor(), !upper);
      return numerator && divisor ? std::optional(floor_div(*numerator, *divisor)) : std::nullopt;
    }
    std::vector<Expr> limits;
    for (const Expr& operand : atom.operands) {
      if (const auto limit = of(operand, upper)) limits.push_back(*limit);
    }
    // One bounded operand is enough for the top of a min and the bottom of a max.
    const bool any_serves = atom.kind == (upper ? AtomKind::Min : AtomKind::Max);
    if (limits.empty() || (!any_serves && limits.size() < atom.operands.size())) return std::nullopt;
    if (atom.kind != AtomKind::Broadcast) return apply_atom(atom.kind, limits);
    return apply_atom(upper ? AtomKind::Max : AtomKind::Min, limits);
  }

  std::unordered_map<Expr, std::optional<Expr>, ExprHash> upper_;
  std::unordered_map<Expr, std::optional<Expr>, ExprHash> lower_;
  int depth_ = 0;
};

std::optional<Expr> extreme(const Expr& e, bool upper) {
  try {
    const auto result = Extremes().of(simplify(e), upper);
    return result ? std::optional(simplify(*result)) : std::nullopt;
  } catch (const Unknown&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Expr> largest(const Expr& e) {
  return extreme(e, true);
}

std::optional<Expr> smallest(const Expr& e) {
  return extreme(e, false);
}

}  // namespace onnxscope
