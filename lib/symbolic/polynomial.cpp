#include "lib/symbolic/polynomial.hpp"

#include <algorithm>

#include "lib/support/checked.hpp"

namespace onnxscope {
namespace {

std::optional<Term> divide(Term term, const Term& divisor) {
  if (checked::mod(term.coefficient, divisor.coefficient) != 0) return std::nullopt;
  term.coefficient = checked::floor_div(term.coefficient, divisor.coefficient);
  for (const Atom* factor : divisor.factors) {
    const auto found = std::ranges::find(term.factors, factor);
    if (found == term.factors.end()) return std::nullopt;
    term.factors.erase(found);
  }
  return term;
}

Term leading_term(const Expr& e) {
  return e.is_constant() ? Term{.coefficient = e.offset()} : e.terms().front();
}

Term greatest_common(const Term& a, Term b) {
  Term common{.coefficient = checked::gcd(a.coefficient, b.coefficient)};
  for (const Atom* factor : a.factors) {
    const auto found = std::ranges::find(b.factors, factor);
    if (found == b.factors.end()) continue;
    common.factors.push_back(factor);
    b.factors.erase(found);
  }
  return common;
}

}  // namespace

Division divide_terms(const Expr& e, const Term& divisor) {
  Expr quotient;
  for (const Term& term : e.terms()) {
    if (auto part = divide(term, divisor)) quotient += from_term(std::move(*part));
  }
  if (const auto part = divide(Term{.coefficient = e.offset()}, divisor)) quotient += part->coefficient;
  return {.quotient = quotient, .rest = e - quotient * from_term(divisor)};
}

Division divide_terms(const Expr& e, const Atom* divisor) {
  return divide_terms(e, Term{.factors = {divisor}});
}

std::optional<Expr> divide_exactly(const Expr& e, const Expr& divisor) {
  if (divisor == 0) return std::nullopt;
  if (e == divisor) return 1;
  const Term lead = leading_term(divisor);
  Expr quotient;
  Expr rest = e;
  while (rest != 0) {
    const auto part = divide(leading_term(rest), lead);
    if (!part) return std::nullopt;
    const Expr step = from_term(*part);
    quotient += step;
    rest = rest - step * divisor;
  }
  return quotient;
}

int64_t content(const Expr& e) {
  int64_t divisor = 0;
  for (const Term& term : e.terms()) divisor = checked::gcd(divisor, term.coefficient);
  return divisor;
}

Term common_factor(std::span<const Expr> expressions) {
  std::optional<Term> common;
  const auto include = [&](const Term& term) { common = greatest_common(common.value_or(term), term); };
  for (const Expr& e : expressions) {
    std::ranges::for_each(e.terms(), include);
    if (e.offset() != 0) include(Term{.coefficient = e.offset()});
  }
  return common.value_or(Term());
}

Expr map_atoms(const Expr& e, const std::function<Expr(const Atom*)>& replace) {
  Expr sum = e;
  for (const Term& term : e.terms()) {
    const Expr first = replace(term.factors.front());
    // In a long sum most terms stay, and adding them up again would take quadratic time.
    if (term.factors.size() == 1 && first == term.factors.front()->expr) continue;
    Expr part = first * term.coefficient;
    for (size_t i = 1; i < term.factors.size(); ++i) part *= replace(term.factors[i]);
    sum = sum - from_term(term) + part;
  }
  return sum;
}

Expr apply_atom(AtomKind kind, std::span<const Expr> operands) {
  if (kind == AtomKind::Quotient) return floor_div(operands[0], operands[1]);
  Expr result = operands.front();
  for (const Expr& operand : operands.subspan(1)) {
    if (kind == AtomKind::Min) result = min(result, operand);
    if (kind == AtomKind::Max) result = max(result, operand);
    if (kind == AtomKind::Broadcast) result = broadcast(result, operand);
  }
  return result;
}

}  // namespace onnxscope
