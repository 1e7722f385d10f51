// Taking an expression apart as a polynomial over its atoms. Nothing here depends on what the atoms mean.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "lib/symbolic/expr.hpp"

namespace onnxscope {

/// e == divisor*quotient + rest.
struct Division {
  Expr quotient;
  Expr rest;
};

/// Moves each term that `divisor` divides into the quotient.
Division divide_terms(const Expr& e, const Term& divisor);
Division divide_terms(const Expr& e, const Atom* divisor);

/// The polynomial q with e == divisor*q, if there is one.
std::optional<Expr> divide_exactly(const Expr& e, const Expr& divisor);

/// The greatest common divisor of the coefficients, the offset left aside; 0 for a constant.
int64_t content(const Expr& e);

/// The greatest term that divides every term of every expression, offsets included.
Term common_factor(std::span<const Expr> expressions);

/// Rebuilds the polynomial over other expressions.
Expr map_atoms(const Expr& e, const std::function<Expr(const Atom*)>& replace);

/// Applies an atom's function to other operands.
Expr apply_atom(AtomKind kind, std::span<const Expr> operands);

}  // namespace onnxscope
