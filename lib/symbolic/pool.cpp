#include "lib/symbolic/pool.hpp"

#include <algorithm>
#include <array>

#include "lib/support/checked.hpp"
#include "lib/support/strings.hpp"

namespace onnxscope {
namespace {

constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"False",    "None",   "True",  "and",  "as",     "assert",   "async",   "await",     "break",     "class",
     "continue", "def",    "del",   "elif", "else",   "except",   "finally", "for",       "from",      "global",
     "if",       "import", "in",    "is",   "lambda", "nonlocal", "not",     "or",        "pass",      "raise",
     "return",   "try",    "while", "with", "yield",  "min",      "max",     "broadcast", "__debug__", "__builtins__"});

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

void absorb(Interned& whole, const Interned& part) {
  whole.weight += part.weight;
  if (whole.weight > kMaxExprWeight) throw Unknown("a formula grows too large");
  for (const Symbol* symbol : part.symbols) {
    const auto place = std::ranges::lower_bound(whole.symbols, symbol->age, {}, &Symbol::age);
    if (place == whole.symbols.end() || *place != symbol) whole.symbols.insert(place, symbol);
  }
}

}  // namespace

size_t mix_hash(size_t seed, size_t value) {
  const size_t mixed = (seed ^ value) * 0x9e3779b97f4a7c15U;
  return mixed ^ (mixed >> 29U) ^ (seed << 7U);
}

std::string to_identifier(std::string_view text) {
  std::string name;
  bool separated = false;
  for (const char c : text) {
    if (is_word_character(c)) {
      if (separated && !name.empty()) name += '_';
      name += c;
    }
    separated = !is_word_character(c);
  }
  if (name.empty()) return "dim";
  if (is_digit(name.front())) return "dim_" + name;
  if (std::ranges::find(kReservedWords, name) != kReservedWords.end()) return name + '_';
  return name;
}

Symbol& Pool::symbol(Symbol symbol) {
  const std::string stem = to_identifier(symbol.name);
  symbol.name = stem;
  while (symbols_by_name_.contains(symbol.name)) {
    symbol.name = stem + '_' + std::to_string(++last_number_[stem] + 1);
  }
  symbol.age = symbols_.size();
  Symbol& kept = symbols_.emplace_back(std::move(symbol));
  symbols_by_name_.emplace(kept.name, &kept);

  Atom atom;
  atom.hash = std::hash<std::string>()(kept.name);
  atom.weight = 1;
  atom.symbols = {&kept};
  atom.symbol = &kept;
  kept.atom = keep(std::move(atom));
  return kept;
}

Symbol* Pool::find(const std::string& name) const {
  const auto found = symbols_by_name_.find(name);
  return found == symbols_by_name_.end() ? nullptr : found->second;
}

Expr Pool::atom(AtomKind kind, std::vector<Expr> operands) {
  Atom atom;
  atom.hash = static_cast<size_t>(kind);
  for (const Expr& operand : operands) atom.hash = mix_hash(atom.hash, operand.hash());
  for (auto [entry, end] = atoms_by_hash_.equal_range(atom.hash); entry != end; ++entry) {
    if (entry->second->kind == kind && entry->second->operands == operands) return entry->second->expr;
  }
  atom.weight = 1;
  for (const Expr& operand : operands) {
    if (!operand.is_constant()) absorb(atom, *operand.sum());
  }
  atom.kind = kind;
  atom.operands = std::move(operands);
  return keep(std::move(atom))->expr;
}

const Atom* Pool::keep(Atom atom) {
  atom.scope = &scope_;
  Atom& kept = atoms_.emplace_back(std::move(atom));
  kept.expr = Expr(sum({Term{.coefficient = 1, .factors = {&kept}}}), 0);
  atoms_by_hash_.emplace(kept.hash, &kept);
  return &kept;
}

const Sum* Pool::sum(std::vector<Term> terms) {
  Sum sum;
  for (const Term& term : terms) {
    sum.hash = mix_hash(sum.hash, static_cast<size_t>(term.coefficient));
    for (const Atom* factor : term.factors) sum.hash = mix_hash(sum.hash, factor->hash);
  }
  for (auto [entry, end] = sums_by_hash_.equal_range(sum.hash); entry != end; ++entry) {
    if (entry->second->terms == terms) return entry->second;
  }
  for (const Term& term : terms) {
    if (term.coefficient != 1) ++sum.weight;
    for (const Atom* factor : term.factors) absorb(sum, *factor);
  }
  sum.scope = &scope_;
  sum.terms = std::move(terms);
  const Sum& kept = sums_.emplace_back(std::move(sum));
  sums_by_hash_.emplace(kept.hash, &kept);
  return &kept;
}

}  // namespace onnxscope
