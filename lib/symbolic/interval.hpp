// What is known of an integer without knowing it: a range and a remainder.
#pragma once

#include <cstdint>
#include <limits>

namespace onnxscope {

inline constexpr int64_t kInfinity = std::numeric_limits<int64_t>::max();

/// low <= x <= high, where -kInfinity and kInfinity stand for "no bound". Arithmetic saturates outwards.
struct Interval {
  int64_t low = -kInfinity;
  int64_t high = kInfinity;

  static Interval point(int64_t value);

  bool has_low() const { return low != -kInfinity; }
  bool has_high() const { return high != kInfinity; }
  bool is_point() const { return low == high; }
  bool contains(int64_t value) const;
  bool operator==(const Interval&) const = default;
};

Interval operator+(Interval a, Interval b);
Interval operator*(Interval a, Interval b);
Interval floor_div(Interval numerator, Interval divisor);
Interval intersection(Interval a, Interval b);

/// x % modulus == remainder. A modulus of 0 says that x is the remainder, and 1 says nothing.
struct Congruence {
  int64_t modulus = 1;
  int64_t remainder = 0;

  static Congruence of(int64_t modulus, int64_t remainder);

  bool contains(int64_t value) const;
  bool is_multiple_of(int64_t divisor) const;
};

Congruence operator+(Congruence a, Congruence b);
Congruence operator*(Congruence a, Congruence b);
/// What holds of a value that is one of the two.
Congruence either(Congruence a, Congruence b);

}  // namespace onnxscope
