// The ring of expressions: order, sums and products.
#include "lib/symbolic/expr.hpp"

#include <algorithm>
#include <iterator>

#include "lib/support/checked.hpp"
#include "lib/symbolic/scope.hpp"

namespace onnxscope {
namespace {

bool atom_before(const Atom* a, const Atom* b) {
  return std::is_lt(compare(a, b));
}

bool term_before(const Term& a, const Term& b) {
  return std::is_lt(compare(a.factors, b.factors));
}

/// Adds up like terms, which must be adjacent, and interns the result.
Expr collect(std::vector<Term> sorted, int64_t offset) {
  std::vector<Term> terms;
  terms.reserve(sorted.size());
  for (Term& term : sorted) {
    if (!terms.empty() && terms.back().factors == term.factors) {
      terms.back().coefficient = checked::add(terms.back().coefficient, term.coefficient);
    } else {
      terms.push_back(std::move(term));
    }
  }
  std::erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
  if (terms.empty()) return offset;
  Pool& pool = terms.front().factors.front()->scope->pool();
  return {pool.sum(std::move(terms)), offset};
}

void append_scaled(std::vector<Term>& terms, const Expr& e, int64_t scale) {
  for (const Term& term : e.terms()) {
    terms.push_back({.coefficient = checked::mul(term.coefficient, scale), .factors = term.factors});
  }
}

Expr add_scaled(const Expr& a, const Expr& b, int64_t scale) {
  const int64_t offset = scale < 0 ? checked::sub(a.offset(), b.offset()) : checked::add(a.offset(), b.offset());
  if (b.is_constant()) return {a.sum(), offset};
  if (a.is_constant() && scale == 1) return {b.sum(), offset};
  if (a.sum() == b.sum() && scale == -1) return offset;
  std::vector<Term> terms(a.terms().begin(), a.terms().end());
  append_scaled(terms, b, scale);
  std::ranges::sort(terms, term_before);
  return collect(std::move(terms), offset);
}

}  // namespace

std::optional<int64_t> Expr::constant() const {
  return is_constant() ? std::optional(offset_) : std::nullopt;
}

std::span<const Term> Expr::terms() const {
  return is_constant() ? std::span<const Term>() : sum_->terms;
}

const Atom* Expr::as_atom() const {
  if (offset_ != 0 || terms().size() != 1) return nullptr;
  const Term& term = terms().front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.front() : nullptr;
}

const Symbol* Expr::as_symbol() const {
  const Atom* atom = as_atom();
  return atom != nullptr ? atom->symbol : nullptr;
}

std::span<const Symbol* const> Expr::symbols() const {
  return is_constant() ? std::span<const Symbol* const>() : sum_->symbols;
}

bool Expr::mentions(const Symbol* symbol) const {
  return std::ranges::find(symbols(), symbol) != symbols().end();
}

bool Expr::only_inputs() const {
  return std::ranges::all_of(symbols(), [](const Symbol* s) { return s->kind == SymbolKind::Input; });
}

int Expr::weight() const {
  return is_constant() ? 0 : sum_->weight;
}

Scope* Expr::scope() const {
  return is_constant() ? nullptr : sum_->scope;
}

size_t Expr::hash() const {
  return mix_hash(is_constant() ? 0 : sum_->hash, static_cast<size_t>(offset_));
}

std::strong_ordering compare(const Atom* a, const Atom* b) {
  if (a == b) return std::strong_ordering::equal;
  if (a->kind != b->kind) return a->kind <=> b->kind;
  if (a->kind == AtomKind::Symbol) return a->symbol->name <=> b->symbol->name;
  return std::lexicographical_compare_three_way(a->operands.begin(), a->operands.end(), b->operands.begin(),
                                                b->operands.end(),
                                                [](const Expr& x, const Expr& y) { return compare(x, y); });
}

// Graded lexicographic order, which multiplication preserves: long division relies on that.
std::strong_ordering compare(const Factors& a, const Factors& b) {
  if (a.size() != b.size()) return b.size() <=> a.size();
  const auto [left, right] = std::ranges::mismatch(a, b);
  return left == a.end() ? std::strong_ordering::equal : compare(*left, *right);
}

std::strong_ordering compare(const Expr& a, const Expr& b) {
  if (a.sum() == b.sum()) return a.offset() <=> b.offset();
  const auto a_terms = a.terms();
  const auto b_terms = b.terms();
  const auto [left, right] = std::ranges::mismatch(a_terms, b_terms);
  if (left == a_terms.end() || right == b_terms.end()) return b_terms.size() <=> a_terms.size();
  if (left->factors == right->factors) return left->coefficient <=> right->coefficient;
  return compare(left->factors, right->factors);
}

Expr operator+(const Expr& a, const Expr& b) {
  return add_scaled(a, b, 1);
}

Expr operator-(const Expr& a, const Expr& b) {
  return add_scaled(a, b, -1);
}

Expr operator-(const Expr& a) {
  return Expr() - a;
}

Expr operator*(const Expr& a, const Expr& b) {
  if (a == 1) return b;
  if (b == 1) return a;
  const int64_t offset = checked::mul(a.offset(), b.offset());
  if (a.is_constant() && b.is_constant()) return offset;

  std::vector<Term> terms;
  append_scaled(terms, a, b.offset());
  append_scaled(terms, b, a.offset());
  for (const Term& left : a.terms()) {
    for (const Term& right : b.terms()) {
      Term& term = terms.emplace_back(checked::mul(left.coefficient, right.coefficient));
      std::ranges::merge(left.factors, right.factors, std::back_inserter(term.factors), atom_before);
    }
  }
  std::ranges::sort(terms, term_before);
  return collect(std::move(terms), offset);
}

Expr& operator+=(Expr& a, const Expr& b) {
  return a = a + b;
}

Expr& operator*=(Expr& a, const Expr& b) {
  return a = a * b;
}

Expr product(std::span<const Expr> factors) {
  if (std::ranges::find(factors, Expr(0)) != factors.end()) return 0;
  Expr result = 1;
  for (const Expr& factor : factors) result *= factor;
  return result;
}

Expr from_term(Term term) {
  if (term.factors.empty()) return term.coefficient;
  std::vector<Term> terms;
  terms.push_back(std::move(term));
  return collect(std::move(terms), 0);
}

}  // namespace onnxscope
