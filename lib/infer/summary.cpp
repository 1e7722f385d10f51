#include "lib/infer/summary.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "lib/support/checked.hpp"
#include "lib/symbolic/extremes.hpp"

namespace onnxscope {
namespace {

std::set<Cause> causes_of(const Value& value) {
  std::set<Cause> causes;
  if (value.cause) causes.insert(*value.cause);
  for (const Dim& dim : value.shape.value_or(Shape())) {
    for (const Symbol* symbol : dim.symbols()) {
      if (symbol->kind == SymbolKind::Opaque) causes.insert({.node = symbol->node, .why = symbol->why});
    }
  }
  return causes;
}

std::vector<const Symbol*> used_symbols(const Analysis& analysis) {
  std::vector<const Symbol*> symbols;
  std::unordered_set<const Symbol*> seen;
  const auto include = [&](std::span<const Symbol* const> more) {
    for (const Symbol* symbol : more) {
      if (seen.insert(symbol).second) symbols.push_back(symbol);
    }
  };
  for_each_tensor(analysis.main, [&](const Tensor& tensor) {
    const Value& value = tensor.value;
    if (value.shape) {
      for (const Dim& dim : *value.shape) include(dim.symbols());
    }
    if (!value.sequence) return;
    include(value.sequence->length.symbols());
    for (const auto& dim : value.sequence->item_shape.value_or(PartialShape())) include(dim.value_or(0).symbols());
  });
  for (const Constraint& constraint : analysis.constraints) include(constraint.holds.symbols());
  size_t next = 0;
  while (next < symbols.size()) {
    const Symbol& symbol = *symbols[next++];
    include(symbol.min.value_or(0).symbols());
    include(symbol.max.value_or(0).symbols());
    if (symbol.definition) include(symbols_of(*symbol.definition));
  }
  std::ranges::sort(symbols, {}, &Symbol::age);
  return symbols;
}

}  // namespace

Summary summarize(const Analysis& analysis) {
  Summary summary{.symbols = used_symbols(analysis)};
  std::map<Cause, size_t> positions;
  for_each_tensor(analysis.main, [&](const Tensor& tensor) {
    if (tensor.site->owner != nullptr) return;
    ++summary.tensors;
    const Value& value = tensor.value;
    if (value.is_resolved()) {
      ++summary.resolved;
      if (value.is_from_file) ++summary.from_file;
      if (value.shape && !value.shape->only_inputs()) ++summary.data_dependent;
      return;
    }
    for (const Cause& cause : causes_of(value)) {
      const auto [position, is_new] = positions.emplace(cause, summary.root_causes.size());
      if (is_new) summary.root_causes.push_back({.cause = cause});
      ++summary.root_causes[position->second].affected_tensors;
    }
  });
  return summary;
}

SizeLimit size_limit(const Value& value) {
  SizeLimit limit;
  if (!value.shape) return limit;
  limit.shape.emplace();
  for (const Dim& dim : *value.shape) limit.shape->push_back(largest(dim));
  try {
    limit.elements = largest(value.shape->numel());
  } catch (const Unknown&) {
    limit.elements.reset();
  }
  return limit;
}

}  // namespace onnxscope
