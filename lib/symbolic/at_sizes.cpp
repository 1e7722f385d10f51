#include "lib/symbolic/at_sizes.hpp"

#include "lib/symbolic/scope.hpp"

namespace onnxscope {
namespace {

// Symbols are bounded by older symbols, in a chain as long as the model. Past this depth they keep their bounds.
constexpr int kMaxBoundsDepth = 200;

}  // namespace

Expr AtSizes::of(const Expr& e) {
  Expr result = e;
  for (const Symbol* symbol : e.symbols()) result = substitute(result, symbol, value_of(symbol));
  return result;
}

Expr AtSizes::value_of(const Symbol* symbol) {
  if (const auto found = values_.find(symbol); found != values_.end()) return found->second;
  Expr value = symbol->atom->expr;
  if (const auto number = evaluate(value, sizes_)) {
    value = *number;
  } else if (symbol->kind == SymbolKind::Data && depth_ < kMaxBoundsDepth) {
    Symbol bounded = *symbol;
    ++depth_;
    if (symbol->min) bounded.min = of(*symbol->min);
    if (symbol->max) bounded.max = of(*symbol->max);
    --depth_;
    if (bounded.min != symbol->min || bounded.max != symbol->max) value = value.scope()->declare(std::move(bounded));
  }
  return values_[symbol] = value;
}

}  // namespace onnxscope
