#include "lib/symbolic/condition.hpp"

#include <algorithm>

#include "lib/symbolic/pool.hpp"

namespace onnxscope {
namespace {

using Kind = Condition::Kind;

bool holds(Kind kind, int64_t value) {
  if (kind == Kind::NonNegative) return value >= 0;
  return (value == 0) == (kind == Kind::Zero);
}

}  // namespace

Condition Condition::comparison(Kind kind, const Expr& e) {
  if (e.is_constant()) return holds(kind, e.offset());
  Condition condition;
  condition.kind_ = kind;
  const bool flip = kind != Kind::NonNegative && e.terms().front().coefficient < 0;
  condition.expr_ = flip ? -e : e;
  return condition;
}

Condition Condition::junction(Kind kind, std::vector<Condition> parts) {
  Condition whole(kind == Kind::All);
  const auto include = [&](Condition& part) {
    if (std::ranges::find(whole.parts_, part) == whole.parts_.end()) whole.parts_.push_back(std::move(part));
  };
  for (Condition& part : parts) {
    if (part.kind_ == kind) {
      std::ranges::for_each(part.parts_, include);
    } else if (part.is_true() || part.is_false()) {
      return std::move(part);
    } else {
      include(part);
    }
  }
  if (whole.parts_.size() == 1) return std::move(whole.parts_.front());
  return whole;
}

std::vector<const Symbol*> Condition::symbols() const {
  std::vector<const Symbol*> found(expr_.symbols().begin(), expr_.symbols().end());
  for (const Condition& part : parts_) {
    for (const Symbol* symbol : part.symbols()) {
      if (std::ranges::find(found, symbol) == found.end()) found.push_back(symbol);
    }
  }
  return found;
}

bool Condition::only_inputs() const {
  return expr_.only_inputs() && std::ranges::all_of(parts_, &Condition::only_inputs);
}

Scope* Condition::scope() const {
  return parts_.empty() ? expr_.scope() : parts_.front().scope();
}

size_t Condition::hash() const {
  size_t hash = mix_hash(expr_.hash(), static_cast<size_t>(kind_));
  for (const Condition& part : parts_) hash = mix_hash(hash, part.hash());
  return hash;
}

Condition equal(const Expr& a, const Expr& b) {
  if (a.sum() == b.sum()) return a.offset() == b.offset();
  return Condition::comparison(Kind::Zero, a - b);
}

Condition unequal(const Expr& a, const Expr& b) {
  return !equal(a, b);
}

Condition divides(const Expr& divisor, const Expr& multiple) {
  return equal(mod(multiple, divisor), 0);
}

Condition operator>=(const Expr& a, const Expr& b) {
  if (a.sum() == b.sum()) return a.offset() >= b.offset();
  return Condition::comparison(Kind::NonNegative, a - b);
}

Condition operator<=(const Expr& a, const Expr& b) {
  return b >= a;
}

Condition operator>(const Expr& a, const Expr& b) {
  return !(b >= a);
}

Condition operator<(const Expr& a, const Expr& b) {
  return !(a >= b);
}

Condition operator&&(Condition a, Condition b) {
  if (a.is_true()) return b;
  return Condition::junction(Kind::All, {std::move(a), std::move(b)});
}

Condition operator||(Condition a, Condition b) {
  if (a.is_false()) return b;
  return Condition::junction(Kind::Any, {std::move(a), std::move(b)});
}

Condition operator!(const Condition& condition) {
  const Kind kind = condition.kind();
  if (kind == Kind::Zero) return Condition::comparison(Kind::NonZero, condition.expr());
  if (kind == Kind::NonZero) return Condition::comparison(Kind::Zero, condition.expr());
  if (kind == Kind::NonNegative) return Condition::comparison(kind, -1 - condition.expr());
  std::vector<Condition> parts = condition.parts();
  for (Condition& part : parts) part = !part;
  return Condition::junction(kind == Kind::All ? Kind::Any : Kind::All, std::move(parts));
}

Truth prove(const Condition& condition) {
  const Condition rest = reduce(condition);
  if (rest.is_true()) return Truth::Yes;
  return rest.is_false() ? Truth::No : Truth::Unknown;
}

bool surely(const Condition& condition) {
  return prove(condition) == Truth::Yes;
}

bool possibly(const Condition& condition) {
  return prove(condition) != Truth::No;
}

Expr indicator(const Condition& condition) {
  const Condition rest = reduce(condition);
  if (rest.kind() == Kind::NonNegative) return clamp(rest.expr() + 1, 0, 1);
  if (rest.kind() == Kind::NonZero) return min(abs(rest.expr()), 1);
  if (rest.kind() == Kind::Zero) return 1 - min(abs(rest.expr()), 1);
  const bool all = rest.kind() == Kind::All;
  Expr result = all ? 1 : 0;
  for (const Condition& part : rest.parts()) {
    result = all ? min(result, indicator(part)) : max(result, indicator(part));
  }
  return result;
}

Expr select(const Condition& condition, const Expr& if_true, const Expr& if_false) {
  if (if_true == if_false) return if_true;
  const Condition rest = reduce(condition);
  if (rest.is_true()) return if_true;
  if (rest.is_false()) return if_false;
  if (rest == reduce(if_true >= if_false) || rest == reduce(if_true > if_false)) return max(if_true, if_false);
  if (rest == reduce(if_true <= if_false) || rest == reduce(if_true < if_false)) return min(if_true, if_false);
  return if_false + indicator(rest) * (if_true - if_false);
}

Truth evaluate(const Condition& condition, const Bindings& bindings) {
  if (condition.is_comparison()) {
    const auto value = evaluate(condition.expr(), bindings);
    if (!value) return Truth::Unknown;
    return holds(condition.kind(), *value) ? Truth::Yes : Truth::No;
  }
  const Truth decisive = condition.kind() == Kind::All ? Truth::No : Truth::Yes;
  Truth result = condition.kind() == Kind::All ? Truth::Yes : Truth::No;
  for (const Condition& part : condition.parts()) {
    const Truth truth = evaluate(part, bindings);
    if (truth == decisive) return truth;
    if (truth == Truth::Unknown) result = truth;
  }
  return result;
}

Condition substitute(const Condition& condition, const Symbol* symbol, const Expr& replacement) {
  if (condition.is_comparison()) {
    return Condition::comparison(condition.kind(), substitute(condition.expr(), symbol, replacement));
  }
  std::vector<Condition> parts = condition.parts();
  for (Condition& part : parts) part = substitute(part, symbol, replacement);
  return Condition::junction(condition.kind(), std::move(parts));
}

}  // namespace onnxscope
