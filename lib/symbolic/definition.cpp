#include "lib/symbolic/definition.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "lib/symbolic/printer.hpp"
#include "lib/symbolic/scope.hpp"

namespace onnxscope {
namespace {

using Op = Definition::Op;

constexpr int kMaxDefinitionWeight = 400;
constexpr double kLargestInteger = 0x1p62;
constexpr double kUnbounded = std::numeric_limits<double>::infinity();
// Bounds are taken over up to 2^this parts of the range of sizes.
constexpr int kBisections = 8;

bool is_infix(Op op) {
  return op >= Op::Add && op <= Op::Divide;
}

double computed(Op op, double a, double b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide: return a / b;
    case Op::Min: return std::isnan(b) ? b : std::min(a, b);
    case Op::Max: return std::isnan(b) ? b : std::max(a, b);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Trunc: return std::trunc(a);
    case Op::Round: return std::nearbyint(a);
    case Op::Sqrt: return std::sqrt(a);
    default: return static_cast<float>(a);
  }
}

/// NaN where it has none.
double real_value(const Definition& definition, const Bindings& bindings) {
  if (definition.op == Op::Number) return definition.number;
  if (definition.op == Op::Integer) {
    const auto value = evaluate(simplify(definition.integer), bindings);
    return value ? static_cast<double>(*value) : std::nan("");
  }
  const double a = real_value(*definition.operands.front(), bindings);
  return computed(definition.op, a, definition.operands.size() > 1 ? real_value(*definition.operands[1], bindings) : 0);
}

struct RealRange {
  double low = -kUnbounded;
  double high = kUnbounded;
};

/// Each operation is monotonic in each operand, so its extremes lie at the corners.
RealRange real_range(const Definition& definition) {
  if (definition.op == Op::Number) return {.low = definition.number, .high = definition.number};
  if (definition.op == Op::Integer) {
    const Interval range = bounds(definition.integer);
    return {.low = range.has_low() ? static_cast<double>(range.low) : -kUnbounded,
            .high = range.has_high() ? static_cast<double>(range.high) : kUnbounded};
  }
  const RealRange a = real_range(*definition.operands.front());
  const RealRange b = definition.operands.size() > 1 ? real_range(*definition.operands[1]) : a;
  if (definition.op == Op::Divide && b.low <= 0 && b.high >= 0) return {};
  RealRange range = {.low = kUnbounded, .high = -kUnbounded};
  for (const double x : {a.low, a.high}) {
    for (const double y : {b.low, b.high}) {
      const double corner = computed(definition.op, x, y);
      // 0 * infinity and infinity / infinity stand for the values between the other corners.
      const bool lies_between = definition.op == Op::Multiply || definition.op == Op::Divide;
      if (std::isnan(corner) && !lies_between) return {};
      range = {.low = std::fmin(range.low, corner), .high = std::fmax(range.high, corner)};
    }
  }
  return range.low <= range.high ? range : RealRange();
}

/// A size that occurs twice, as in height * (800 / height), gives loose bounds unless its range is narrow.
RealRange bisected_range(const Definition& definition, std::span<const Symbol* const> symbols, int bisections) {
  const auto ratio = [](const Symbol* symbol) {
    const Interval range = bounds(symbol->atom->expr);
    return range.low >= 1 && range.has_high() ? static_cast<double>(range.high) / static_cast<double>(range.low) : 1;
  };
  if (bisections == 0 || symbols.empty()) return real_range(definition);
  const Symbol* widest = std::ranges::max(symbols, {}, ratio);
  if (ratio(widest) <= 1) return real_range(definition);
  const Expr size = widest->atom->expr;
  const auto middle = static_cast<int64_t>(static_cast<double>(bounds(size).low) * std::sqrt(ratio(widest)));
  RealRange range = {.low = kUnbounded, .high = -kUnbounded};
  for (const Condition& half : {size <= middle, size > middle}) {
    const Supposition supposition(*size.scope());
    if (!size.scope()->suppose(half)) continue;
    const RealRange part = bisected_range(definition, symbols, bisections - 1);
    range = {.low = std::min(range.low, part.low), .high = std::max(range.high, part.high)};
  }
  return range;
}

std::string operand_text(const Definition& operand) {
  if (operand.op == Op::Integer) return to_factor_string(operand.integer);
  return is_infix(operand.op) ? '(' + to_string(operand) + ')' : to_string(operand);
}

}  // namespace

DefinitionPtr define(const Expr& integer) {
  if (!std::ranges::all_of(integer.symbols(), &Symbol::is_determined)) return nullptr;
  // What a symbol stands for counts too, so that a chain of definitions stays quick to evaluate.
  Definition leaf{.op = Op::Integer, .integer = integer, .weight = integer.weight()};
  for (const Symbol* symbol : integer.symbols()) leaf.weight += symbol->definition ? symbol->definition->weight : 0;
  return leaf.weight <= kMaxDefinitionWeight ? std::make_shared<const Definition>(std::move(leaf)) : nullptr;
}

DefinitionPtr define(double number) {
  return std::isfinite(number) ? std::make_shared<const Definition>(Definition{.number = number}) : nullptr;
}

DefinitionPtr define(Op op, std::vector<DefinitionPtr> operands) {
  int weight = 1;
  for (const DefinitionPtr& operand : operands) {
    if (!operand) return nullptr;
    weight += operand->weight;
  }
  if (weight > kMaxDefinitionWeight) return nullptr;
  const Op inner = operands.front()->op;
  const auto rounds_to_integer = [](Op each) { return each >= Op::Floor && each <= Op::Round; };
  const bool is_whole_already = rounds_to_integer(op) && (inner == Op::Integer || rounds_to_integer(inner));
  if (is_whole_already || (op == Op::Float32 && inner == Op::Float32)) return operands.front();
  return std::make_shared<const Definition>(Definition{.op = op, .operands = std::move(operands), .weight = weight});
}

std::string_view name_of(Op op) {
  constexpr std::array kNames = {"integer", "number", "+",    "-",     "*",     "/",    "min",
                                 "max",     "floor",  "ceil", "trunc", "round", "sqrt", "f32"};
  return kNames.at(static_cast<size_t>(op));
}

std::string to_string(const Definition& definition) {
  if (definition.op == Op::Number) return fmt::format("{}", definition.number);
  if (definition.op == Op::Integer) return to_string(definition.integer);
  std::vector<std::string> operands;
  for (const DefinitionPtr& operand : definition.operands) {
    operands.push_back(is_infix(definition.op) ? operand_text(*operand) : to_string(*operand));
  }
  if (is_infix(definition.op)) return fmt::format("{} {} {}", operands[0], name_of(definition.op), operands[1]);
  return fmt::format("{}({})", name_of(definition.op), fmt::join(operands, ", "));
}

std::vector<const Symbol*> symbols_of(const Definition& definition) {
  std::vector<const Symbol*> symbols(definition.integer.symbols().begin(), definition.integer.symbols().end());
  for (const DefinitionPtr& operand : definition.operands) {
    for (const Symbol* symbol : symbols_of(*operand)) {
      if (std::ranges::find(symbols, symbol) == symbols.end()) symbols.push_back(symbol);
    }
  }
  return symbols;
}

std::optional<int64_t> evaluate(const Definition& definition, const Bindings& bindings) {
  if (definition.op == Op::Integer) return evaluate(simplify(definition.integer), bindings);
  const double value = real_value(definition, bindings);
  return std::abs(value) < kLargestInteger ? std::optional(static_cast<int64_t>(value)) : std::nullopt;
}

Interval bounds(const Definition& definition) {
  const RealRange range = bisected_range(definition, symbols_of(definition), kBisections);
  return {.low = std::abs(range.low) < kLargestInteger ? static_cast<int64_t>(std::floor(range.low)) : -kInfinity,
          .high = std::abs(range.high) < kLargestInteger ? static_cast<int64_t>(std::ceil(range.high)) : kInfinity};
}

}  // namespace onnxscope
