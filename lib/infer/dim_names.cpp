#include "lib/infer/dim_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/support/error.hpp"
#include "lib/symbolic/parser.hpp"

namespace onnxscope {

bool is_placeholder(std::string_view dim_name) {
  return dim_name.empty() || dim_name == "?" || dim_name == "None" || dim_name == "-1" || dim_name == "*";
}

Dim DimNames::symbol(const std::string& name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  const Dim dim = fresh_symbol(name);
  by_name_.emplace(name, dim);
  return dim;
}

Dim DimNames::fresh_symbol(const std::string& stem) {
  const Dim dim = analysis_.scope->declare_input(stem);
  analysis_.input_symbols.push_back({.symbol = dim.as_symbol(), .original_name = stem});
  return dim;
}

Dim DimNames::opaque(const std::string& name, const Cause& cause) {
  if (const auto found = opaque_by_name_.find(name); found != opaque_by_name_.end()) return found->second;
  const bool shared = !is_placeholder(name);
  const Dim dim = scope().declare(
      {.name = shared ? name : "unknown", .kind = SymbolKind::Opaque, .min = 0, .node = cause.node, .why = cause.why});
  if (shared) opaque_by_name_.emplace(name, dim);
  return dim;
}

std::optional<Dim> DimNames::find(const std::string& name) const {
  const auto lookup = [&](const std::string& word) -> Dim {
    if (const auto found = by_name_.find(word); found != by_name_.end()) return found->second;
    const Symbol* printed = analysis_.scope->find(word);
    if (printed == nullptr || printed->kind != SymbolKind::Input) throw ParseError("no such symbol");
    return printed->atom->expr;
  };
  try {
    if (by_name_.contains(name)) return lookup(name);
    // A dim named "0" is a symbol like any other.
    const Dim formula = parse_expr(name, lookup);
    return formula.is_constant() ? std::nullopt : std::optional(formula);
  } catch (const ParseError&) {
    return std::nullopt;
  }
}

const Symbol& DimNames::get(const std::string& name) const {
  const auto found = find(name);
  if (found && found->as_symbol() != nullptr) return *found->as_symbol();
  if (analysis_.input_symbols.empty())
    throw InputError(fmt::format("there is no dim '{}': the inputs are static", name));
  throw InputError(fmt::format("there is no dim '{}'; {}", name, suggest(name, all())));
}

std::vector<std::string> DimNames::all() const {
  std::vector<std::string> names;
  names.reserve(analysis_.input_symbols.size());
  for (const InputSymbol& input : analysis_.input_symbols) names.push_back(input.symbol->name);
  return names;
}

bool DimNames::bind(const Symbol* symbol, const Dim& value) {
  const Dim before = resolved(symbol->atom->expr);
  const Dim after = resolved(value);
  if (before == after) return true;
  if (before.as_symbol() == nullptr || after.mentions(before.as_symbol())) return false;
  bindings_.emplace_back(before.as_symbol(), after);
  for (InputSymbol& input : analysis_.input_symbols) input.pinned = resolved(input.symbol->atom->expr).constant();
  return true;
}

Dim DimNames::resolved(Dim dim) const {
  for (const auto& [symbol, value] : bindings_) dim = substitute(dim, symbol, value);
  return dim;
}

}  // namespace onnxscope
