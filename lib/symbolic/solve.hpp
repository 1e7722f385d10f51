// Exact answers about one symbol.
//
// An expression of sums, constant multiples, constant divisors, min and max repeats itself from some point on,
// apart from a constant rise. Trying every value up to the end of the first repeat therefore covers them all.
#pragma once

#include <optional>

#include "lib/symbolic/condition.hpp"
#include "lib/symbolic/size_set.hpp"

namespace onnxscope {

struct Solution {
  SizeSet hull;         // contains every solution
  bool exact = false;   // and nothing else
  bool always = false;  // every value of the symbol's domain is a solution
};

/// Nothing if the condition has other symbols or is beyond the method.
std::optional<Solution> solve(const Condition& condition, const Symbol* symbol);

/// Solutions that are a SizeSet from some size on, and a few runs of sizes below it.
struct PiecewiseSolution {
  Condition holds;
  SizeSet regular;
};

/// The same condition on the symbol's domain, in a form that shows its solutions. Nothing if there is no short one.
std::optional<PiecewiseSolution> solve_piecewise(const Condition& condition, const Symbol* symbol);

/// The form `(a*x + b)//d`, if it equals `e` on the whole domain of e's one symbol.
std::optional<Expr> fit_single_quotient(const Expr& e);

}  // namespace onnxscope
