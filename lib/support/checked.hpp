// 64-bit integer arithmetic that throws Unknown instead of wrapping.
#pragma once

#include <cstdint>
#include <numeric>

#include "lib/support/compiler.hpp"
#include "lib/support/unknown.hpp"

namespace onnxscope::checked {

[[noreturn]] inline void overflow() {
  throw Unknown("a size does not fit in 64 bits");
}

inline int64_t fitting(std::optional<int64_t> result) {
  if (!result) overflow();
  return *result;
}

inline int64_t add(int64_t a, int64_t b) {
  return fitting(exact_sum(a, b));
}

inline int64_t sub(int64_t a, int64_t b) {
  return fitting(exact_difference(a, b));
}

inline int64_t mul(int64_t a, int64_t b) {
  return fitting(exact_product(a, b));
}

inline int64_t abs(int64_t a) {
  return a < 0 ? sub(0, a) : a;
}

inline int64_t floor_div(int64_t a, int64_t b) {
  if (b == 0) throw Unknown("a size is divided by zero");
  if (b == -1) return sub(0, a);
  const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
  return a / b - (rounded_up ? 1 : 0);
}

/// The remainder that has the sign of `b`, as in Python.
inline int64_t mod(int64_t a, int64_t b) {
  if (b == 0) throw Unknown("a size is divided by zero");
  const int64_t rest = b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

inline int64_t ceil_div(int64_t a, int64_t b) {
  return floor_div(a, b) + (mod(a, b) != 0 ? 1 : 0);
}

inline int64_t gcd(int64_t a, int64_t b) {
  return std::gcd(abs(a), abs(b));
}

inline int64_t lcm(int64_t a, int64_t b) {
  return mul(a / gcd(a, b), b);
}

}  // namespace onnxscope::checked
