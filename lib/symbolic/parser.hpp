// Reads what printer.hpp writes: Python's integer arithmetic, comparisons, `and` and `or`.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "lib/symbolic/condition.hpp"
#include "lib/symbolic/expr.hpp"

namespace onnxscope {

class ParseError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Gives the meaning of a name, or throws.
using NameResolver = std::function<Expr(const std::string&)>;

Expr parse_expr(std::string_view text, const NameResolver& resolve);
Condition parse_condition(std::string_view text, const NameResolver& resolve);

}  // namespace onnxscope
