// Bounds as formulas of the inputs, for expressions that also depend on data.
#pragma once

#include <optional>

#include "lib/symbolic/expr.hpp"

namespace onnxscope {

/// Nothing if no bound is known. An expression that the input sizes determine is its own bound.
std::optional<Expr> largest(const Expr& e);
std::optional<Expr> smallest(const Expr& e);

}  // namespace onnxscope
