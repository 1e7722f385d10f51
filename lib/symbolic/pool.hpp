// The owner of symbols, atoms and sums. It keeps one copy of each, so that equal forms have equal addresses.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/symbolic/expr.hpp"

namespace onnxscope {

/// Past this weight, arithmetic throws Unknown. Real models stay below 100.
inline constexpr int kMaxExprWeight = 2000;

size_t mix_hash(size_t seed, size_t value);

/// `text` as a Python identifier that is no keyword and no function of the expression grammar.
std::string to_identifier(std::string_view text);

class Pool {
 public:
  explicit Pool(Scope& scope) : scope_(scope) {}

  /// Makes the symbol's name an identifier, and numbers it if the name is taken.
  Symbol& symbol(Symbol symbol);
  Symbol* find(const std::string& name) const;
  /// Applies no identity: the operands are taken as they are.
  Expr atom(AtomKind kind, std::vector<Expr> operands);
  const Sum* sum(std::vector<Term> terms);

 private:
  const Atom* keep(Atom atom);

  Scope& scope_;
  std::deque<Symbol> symbols_;
  std::deque<Atom> atoms_;
  std::deque<Sum> sums_;
  std::unordered_map<std::string, Symbol*> symbols_by_name_;
  std::unordered_map<std::string, int> last_number_;
  std::unordered_multimap<size_t, const Atom*> atoms_by_hash_;
  std::unordered_multimap<size_t, const Sum*> sums_by_hash_;
};

}  // namespace onnxscope
