// What standard C++ lacks. A port to another compiler changes this header alone.
#pragma once

#include <optional>

namespace onnxscope {

__extension__ using Wide = __int128;

/// Each of these gives nothing if the result does not fit.
template <typename Integer>
std::optional<Integer> exact_sum(Integer a, Integer b) {
  Integer sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? std::nullopt : std::optional(sum);
}

template <typename Integer>
std::optional<Integer> exact_difference(Integer a, Integer b) {
  Integer difference = 0;
  return __builtin_sub_overflow(a, b, &difference) ? std::nullopt : std::optional(difference);
}

template <typename Integer>
std::optional<Integer> exact_product(Integer a, Integer b) {
  Integer product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::nullopt : std::optional(product);
}

}  // namespace onnxscope
