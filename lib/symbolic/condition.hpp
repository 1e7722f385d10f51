// Statements about expressions, and the three answers to whether they hold.
#pragma once

#include <optional>
#include <vector>

#include "lib/symbolic/expr.hpp"

namespace onnxscope {

enum class Truth : uint8_t { No, Yes, Unknown };

/// A comparison of an expression with zero, or an `and` or `or` of conditions.
class Condition {
 public:
  enum class Kind : uint8_t { Zero, NonZero, NonNegative, All, Any };

  Condition(bool holds = true) : kind_(holds ? Kind::All : Kind::Any) {}
  static Condition comparison(Kind kind, const Expr& e);
  static Condition junction(Kind kind, std::vector<Condition> parts);

  Kind kind() const { return kind_; }
  bool is_comparison() const { return kind_ != Kind::All && kind_ != Kind::Any; }
  bool is_true() const { return kind_ == Kind::All && parts_.empty(); }
  bool is_false() const { return kind_ == Kind::Any && parts_.empty(); }
  const Expr& expr() const { return expr_; }
  const std::vector<Condition>& parts() const { return parts_; }

  std::vector<const Symbol*> symbols() const;
  bool only_inputs() const;
  Scope* scope() const;
  size_t hash() const;

  bool operator==(const Condition&) const = default;

 private:
  Kind kind_;
  Expr expr_;
  std::vector<Condition> parts_;
};

struct ConditionHash {
  size_t operator()(const Condition& condition) const { return condition.hash(); }
};

Condition equal(const Expr& a, const Expr& b);
Condition unequal(const Expr& a, const Expr& b);
Condition divides(const Expr& divisor, const Expr& multiple);
Condition operator>=(const Expr& a, const Expr& b);
Condition operator<=(const Expr& a, const Expr& b);
Condition operator>(const Expr& a, const Expr& b);
Condition operator<(const Expr& a, const Expr& b);
Condition operator&&(Condition a, Condition b);
Condition operator||(Condition a, Condition b);
Condition operator!(const Condition& condition);

/// An equivalent condition under the scope's facts, without the parts that they decide.
Condition reduce(const Condition& condition);
/// Asks, and records nothing.
Truth prove(const Condition& condition);
bool surely(const Condition& condition);
bool possibly(const Condition& condition);

/// 1 where the condition holds, else 0.
Expr indicator(const Condition& condition);
Expr select(const Condition& condition, const Expr& if_true, const Expr& if_false);

Truth evaluate(const Condition& condition, const Bindings& bindings);
Condition substitute(const Condition& condition, const Symbol* symbol, const Expr& replacement);

}  // namespace onnxscope
