// Expressions and conditions as Python source. The text regroups for readability, and parses back to the same value.
#pragma once

#include <string>

#include "lib/symbolic/condition.hpp"
#include "lib/symbolic/expr.hpp"

namespace onnxscope {

std::string to_string(const Expr& e);
std::string to_string(const Condition& condition);
/// In parentheses wherever a product would need them.
std::string to_factor_string(const Expr& e);

// For fmt.
inline std::string format_as(const Expr& e) {
  return to_string(e);
}

inline std::string format_as(const Condition& condition) {
  return to_string(condition);
}

}  // namespace onnxscope
