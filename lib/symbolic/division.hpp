// Reading quotients that leave no remainder as fractions.
#pragma once

#include "lib/symbolic/expr.hpp"

namespace onnxscope {

struct Fraction {
  Expr numerator;
  int64_t denominator = 1;
};

/// Equal to `e` as a rational. Under `h % 8 == 0`, both `h//4` and `2*(h//8)` become multiples of `h`.
Fraction clear_exact_quotients(const Expr& e);

}  // namespace onnxscope
