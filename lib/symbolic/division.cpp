// Floor division in normal form, and the other divisions in terms of it.
#include "lib/symbolic/division.hpp"

#include <algorithm>
#include <array>

#include "lib/support/checked.hpp"
#include "lib/symbolic/polynomial.hpp"
#include "lib/symbolic/scope.hpp"

namespace onnxscope {
namespace {

bool has_constant_divisor(const Atom* atom) {
  return atom->kind == AtomKind::Quotient && atom->divisor().is_constant();
}

/// The part of `x` that `d` divides, chosen so that every coefficient left over is in [0, d).
Expr whole_part(const Expr& x, int64_t d) {
  Expr whole = checked::floor_div(x.offset(), d);
  for (const Term& term : x.terms()) {
    whole += from_term({.coefficient = checked::floor_div(term.coefficient, d), .factors = term.factors});
  }
  return whole;
}

const Atom* nested_quotient(const Expr& x) {
  for (const Term& term : x.terms()) {
    const Atom* atom = term.factors.front();
    if (term.coefficient == 1 && term.factors.size() == 1 && has_constant_divisor(atom)) return atom;
  }
  return nullptr;
}

Expr divide_by_constant(const Expr& x, int64_t d) {
  if (x.is_constant()) return checked::floor_div(x.offset(), d);
  if (d == 1) return x;

  if (const Interval range = floor_div(bounds(x), Interval::point(d)); range.is_point()) return range.low;

  // (q*d + y)//d = q + y//d
  if (const Expr whole = whole_part(x, d); whole != 0) return whole + divide_by_constant(x - whole * d, d);

  // (g*y + r)//(g*d) = (y + r//g)//d
  if (const int64_t g = checked::gcd(content(x), d); g > 1) return divide_by_constant(whole_part(x, g), d / g);

  // (y//a + z)//d = (y + a*z)//(a*d)
  if (const Atom* inner = nested_quotient(x)) {
    const int64_t a = inner->divisor().offset();
    return divide_by_constant(inner->numerator() + (x - inner->expr) * a, checked::mul(a, d));
  }

  // (-y)//d = -((y + d - 1)//d), so that rounding up does not leave d - 1 as a coefficient.
  if (d > 2 && x.terms().front().coefficient == d - 1) return -divide_by_constant(d - 1 - x, d);

  // x = g*k + r with g dividing d: r never carries.
  const Congruence known = congruence(x);
  const int64_t r = checked::mod(known.remainder, checked::gcd(known.modulus, d));
  const int64_t borrow = x.offset() < r ? 1 : 0;
  return x.scope()->pool().atom(AtomKind::Quotient, {x - r + borrow * d, d}) - borrow;
}

/// x/d as a polynomial over a constant, where d's variable part divides x.
std::optional<Expr> divide_as_fractions(const Expr& x, const Expr& d) {
  const Fraction top = clear_exact_quotients(x);
  const Fraction bottom = clear_exact_quotients(d);
  const int64_t scale = checked::gcd(content(bottom.numerator), bottom.numerator.offset());
  if (scale == 0) return std::nullopt;
  const auto quotient = divide_exactly(top.numerator, whole_part(bottom.numerator, scale));
  if (!quotient) return std::nullopt;
  return divide_by_constant(*quotient * bottom.denominator, checked::mul(top.denominator, scale));
}

Expr divide_by_formula(const Expr& x, const Expr& d) {
  if (const auto quotient = divide_exactly(x, d)) return *quotient;
  if (const Term common = common_factor(std::array{x, d}); common != Term()) {
    return floor_div(divide_terms(x, common).quotient, divide_terms(d, common).quotient);
  }
  if (const auto quotient = divide_as_fractions(x, d)) return *quotient;
  if (bounds(x).low >= 0 && bounds(d - x).low >= 1) return 0;
  if (d.terms().size() == 1 && d.offset() == 0) {
    const auto [whole, rest] = divide_terms(x, d.terms().front());
    if (whole != 0) return whole + floor_div(rest, d);
  }
  return d.scope()->pool().atom(AtomKind::Quotient, {x, d});
}

bool is_exact(const Atom* atom) {
  if (!has_constant_divisor(atom)) return false;
  const int64_t d = atom->divisor().offset();
  if (congruence(atom->numerator()).is_multiple_of(d)) return true;
  return std::ranges::any_of(atom->scope->facts().rewrites, [&](const Rewrite& rewrite) {
    return rewrite.replacement == atom->numerator() && rewrite.pattern == Term{.coefficient = d, .factors = {atom}};
  });
}

}  // namespace

Fraction clear_exact_quotients(const Expr& e) {
  Fraction sum{.numerator = e.offset()};
  for (const Term& term : e.terms()) {
    Fraction part{.numerator = term.coefficient};
    for (const Atom* factor : term.factors) {
      const bool exact = is_exact(factor);
      part.numerator *= exact ? factor->numerator() : factor->expr;
      part.denominator = checked::mul(part.denominator, exact ? factor->divisor().offset() : 1);
    }
    const int64_t common = checked::lcm(sum.denominator, part.denominator);
    sum.numerator = sum.numerator * (common / sum.denominator) + part.numerator * (common / part.denominator);
    sum.denominator = common;
  }
  return sum;
}

Expr floor_div(const Expr& numerator, const Expr& divisor) {
  if (divisor == 0) throw Unknown("a size is divided by zero");
  if (numerator.is_constant() && divisor.is_constant()) {
    return checked::floor_div(numerator.offset(), divisor.offset());
  }
  if (bounds(divisor).high < 0) return floor_div(-numerator, -divisor);
  if (divisor.is_constant()) return divide_by_constant(numerator, divisor.offset());
  return divide_by_formula(numerator, divisor);
}

Expr ceil_div(const Expr& numerator, const Expr& divisor) {
  if (numerator.is_constant() && divisor.is_constant()) {
    return checked::ceil_div(numerator.offset(), divisor.offset());
  }
  if (bounds(divisor).low >= 0) return floor_div(numerator + divisor - 1, divisor);
  return -floor_div(-numerator, divisor);
}

Expr trunc_div(const Expr& numerator, const Expr& divisor) {
  if (bounds(divisor).high < 0) return trunc_div(-numerator, -divisor);
  if (bounds(divisor).low >= 0) {
    return floor_div(max(numerator, 0), divisor) - floor_div(max(-numerator, 0), divisor);
  }
  return clamp(divisor, -1, 1) * clamp(numerator, -1, 1) * floor_div(abs(numerator), abs(divisor));
}

Expr mod(const Expr& numerator, const Expr& divisor) {
  if (numerator.is_constant() && divisor.is_constant()) return checked::mod(numerator.offset(), divisor.offset());
  return numerator - divisor * floor_div(numerator, divisor);
}

}  // namespace onnxscope
