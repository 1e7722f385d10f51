// Giving symbols values.
#include <algorithm>

#include "lib/support/checked.hpp"
#include "lib/symbolic/definition.hpp"
#include "lib/symbolic/expr.hpp"
#include "lib/symbolic/polynomial.hpp"

namespace onnxscope {
namespace {

const int64_t* find_binding(const Bindings& bindings, const Symbol* symbol) {
  const auto found = std::ranges::find(bindings, symbol, &Bindings::value_type::first);
  return found == bindings.end() ? nullptr : &found->second;
}

int64_t value_of(const Expr& e, const Bindings& bindings);

int64_t value_of(const Atom& atom, const Bindings& bindings) {
  if (atom.kind == AtomKind::Symbol) return *find_binding(bindings, atom.symbol);
  int64_t result = value_of(atom.operands.front(), bindings);
  for (const Expr& operand : std::span(atom.operands).subspan(1)) {
    const int64_t next = value_of(operand, bindings);
    if (atom.kind == AtomKind::Quotient) result = checked::floor_div(result, next);
    if (atom.kind == AtomKind::Min) result = std::min(result, next);
    if (atom.kind == AtomKind::Max) result = std::max(result, next);
    if (atom.kind == AtomKind::Broadcast && result == 1) result = next;
  }
  return result;
}

int64_t value_of(const Expr& e, const Bindings& bindings) {
  int64_t sum = e.offset();
  for (const Term& term : e.terms()) {
    int64_t part = term.coefficient;
    for (const Atom* factor : term.factors) part = checked::mul(part, value_of(*factor, bindings));
    sum = checked::add(sum, part);
  }
  return sum;
}

}  // namespace

std::optional<int64_t> evaluate(const Expr& e, const Bindings& bindings) {
  for (const Symbol* symbol : e.symbols()) {
    if (find_binding(bindings, symbol) != nullptr) continue;
    const auto defined = symbol->definition ? evaluate(*symbol->definition, bindings) : std::nullopt;
    if (!defined) return std::nullopt;
    Bindings more = bindings;
    more.emplace_back(symbol, *defined);
    return evaluate(e, more);
  }
  try {
    return value_of(e, bindings);
  } catch (const Unknown&) {
    return std::nullopt;
  }
}

Expr substitute(const Expr& e, const Symbol* symbol, const Expr& replacement) {
  if (!e.mentions(symbol)) return e;
  return map_atoms(e, [&](const Atom* atom) {
    if (atom->symbol == symbol) return replacement;
    if (!atom->expr.mentions(symbol)) return atom->expr;
    std::vector<Expr> operands = atom->operands;
    for (Expr& operand : operands) operand = substitute(operand, symbol, replacement);
    return apply_atom(atom->kind, operands);
  });
}

}  // namespace onnxscope
