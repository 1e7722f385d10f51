#include "lib/symbolic/interval.hpp"

#include <algorithm>

#include "lib/support/checked.hpp"

namespace onnxscope {
namespace {

bool is_infinite(int64_t value) {
  return value >= kInfinity || value <= -kInfinity;
}

int64_t infinity(bool negative) {
  return negative ? -kInfinity : kInfinity;
}

int64_t saturating_add(int64_t a, int64_t b) {
  if (is_infinite(a)) return a;
  if (is_infinite(b)) return b;
  return exact_sum(a, b).value_or(infinity(a < 0));
}

int64_t saturating_mul(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  const int64_t saturated = infinity((a < 0) != (b < 0));
  return is_infinite(a) || is_infinite(b) ? saturated : exact_product(a, b).value_or(saturated);
}

/// A low end that saturated upwards is still a finite bound, and so is a high end that saturated downwards.
Interval outwards(int64_t low, int64_t high) {
  return {.low = std::clamp(low, -kInfinity, kInfinity - 1), .high = std::max(high, -kInfinity + 1)};
}

}  // namespace

Interval Interval::point(int64_t value) {
  return outwards(value, value);
}

bool Interval::contains(int64_t value) const {
  return (!has_low() || low <= value) && value <= high;
}

Interval operator+(Interval a, Interval b) {
  return outwards(saturating_add(a.low, b.low), saturating_add(a.high, b.high));
}

Interval operator*(Interval a, Interval b) {
  const auto [low, high] = std::minmax({saturating_mul(a.low, b.low), saturating_mul(a.low, b.high),
                                        saturating_mul(a.high, b.low), saturating_mul(a.high, b.high)});
  return outwards(low, high);
}

Interval floor_div(Interval numerator, Interval divisor) {
  if (divisor.low < 0 || divisor.high < 1) return {};
  const int64_t smallest = std::max<int64_t>(divisor.low, 1);  // a quotient has no value at 0
  Interval quotient;
  if (numerator.has_low()) {
    quotient.low = checked::floor_div(numerator.low, numerator.low < 0 ? smallest : divisor.high);
  }
  if (numerator.has_high()) {
    quotient.high = checked::floor_div(numerator.high, numerator.high < 0 ? divisor.high : smallest);
  }
  return quotient;
}

Interval intersection(Interval a, Interval b) {
  return {.low = std::max(a.low, b.low), .high = std::min(a.high, b.high)};
}

Congruence Congruence::of(int64_t modulus, int64_t remainder) {
  return {.modulus = modulus, .remainder = modulus == 0 ? remainder : checked::mod(remainder, modulus)};
}

bool Congruence::contains(int64_t value) const {
  return of(modulus, value).remainder == remainder;
}

bool Congruence::is_multiple_of(int64_t divisor) const {
  return checked::mod(modulus, divisor) == 0 && checked::mod(remainder, divisor) == 0;
}

Congruence operator+(Congruence a, Congruence b) {
  return Congruence::of(checked::gcd(a.modulus, b.modulus), checked::add(a.remainder, b.remainder));
}

Congruence operator*(Congruence a, Congruence b) {
  using checked::gcd;
  using checked::mul;
  const int64_t mixed = gcd(mul(a.modulus, b.remainder), mul(b.modulus, a.remainder));
  return Congruence::of(gcd(mul(a.modulus, b.modulus), mixed), mul(a.remainder, b.remainder));
}

Congruence either(Congruence a, Congruence b) {
  const int64_t apart = checked::sub(a.remainder, b.remainder);
  return Congruence::of(checked::gcd(checked::gcd(a.modulus, b.modulus), apart), a.remainder);
}

}  // namespace onnxscope
