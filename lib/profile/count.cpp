#include "lib/profile/count.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/support/checked.hpp"
#include "lib/symbolic/extremes.hpp"
#include "lib/symbolic/polynomial.hpp"
#include "lib/symbolic/pool.hpp"
#include "lib/symbolic/printer.hpp"

namespace onnxscope {
namespace {

constexpr int64_t kTypicalSize = 256;

Wide fitting(std::optional<Wide> result) {
  if (!result) throw Unknown("a count does not fit in 128 bits");
  return *result;
}

Wide wide_add(Wide a, Wide b) {
  return fitting(exact_sum(a, b));
}

Wide wide_mul(Wide a, Wide b) {
  return fitting(exact_product(a, b));
}

bool dim_before(const Dim& a, const Dim& b) {
  return std::is_lt(compare(a, b));
}

bool factors_before(const std::vector<Dim>& a, const std::vector<Dim>& b) {
  return a.size() != b.size() ? a.size() < b.size() : std::ranges::lexicographical_compare(a, b, dim_before);
}

double typical_value(const Dim& dim) {
  Bindings bindings;
  for (const Symbol* symbol : dim.symbols()) {
    const Interval range = bounds(symbol->atom->expr);
    bindings.emplace_back(symbol, std::max(range.low, std::min(kTypicalSize, range.high)));
  }
  return static_cast<double>(evaluate(dim, bindings).value_or(kTypicalSize));
}

std::string product_text(Wide coefficient, const std::vector<Dim>& factors) {
  if (coefficient == 1 && factors.size() == 1) return to_string(factors.front());
  std::vector<std::string> parts;
  if (coefficient != 1 || factors.empty()) parts.push_back(fmt::format("{}", coefficient));
  for (const Dim& factor : factors) parts.push_back(to_factor_string(factor));
  return fmt::format("{}", fmt::join(parts, "*"));
}

}  // namespace

Count::Count(const Dim& given) {
  // Inputs keep their own symbols, even those that a constraint has replaced everywhere else.
  const Dim dim = simplify(given);
  if (dim.is_constant()) {
    add(dim.offset());
    return;
  }
  if (dim.as_atom() != nullptr) {
    add(1, {dim});
    return;
  }
  const Term common = common_factor(std::array{dim});
  Product product{.coefficient = common.coefficient};
  for (const Atom* factor : common.factors) product.factors.push_back(factor->expr);
  if (const Dim rest = divide_terms(dim, common).quotient; rest != 1) product.factors.push_back(rest);
  std::ranges::sort(product.factors, dim_before);
  own_terms().push_back(std::move(product));
}

Count Count::of(Wide number) {
  Count count;
  count.add(number);
  return count;
}

Count::Count(const Shape& shape, int each) {
  Product product{.coefficient = each};
  for (const Dim& dim : shape) {
    if (dim.is_constant()) {
      product.coefficient = wide_mul(product.coefficient, dim.offset());
      continue;
    }
    if (const Dim simple = simplify(dim); simple.as_atom() != nullptr) {
      product.factors.push_back(simple);
      continue;
    }
    const Count factor(dim);
    if (factor.is_zero()) return;
    const Product& part = factor.terms().front();
    product.coefficient = wide_mul(product.coefficient, part.coefficient);
    product.factors.insert(product.factors.end(), part.factors.begin(), part.factors.end());
  }
  std::ranges::sort(product.factors, dim_before);
  if (product.coefficient != 0) own_terms().push_back(std::move(product));
}

std::vector<Count::Product>& Count::own_terms() {
  if (terms_.use_count() != 1) terms_ = std::make_shared<Terms>(terms_ ? *terms_ : Terms());
  terms_->weight.reset();
  return terms_->products;
}

void Count::add(Wide coefficient, const std::vector<Dim>& factors) {
  if (coefficient == 0) return;
  std::vector<Product>& products = own_terms();
  const auto like = std::ranges::find(products, factors, &Product::factors);
  if (like == products.end()) {
    products.insert(std::ranges::lower_bound(products, factors, factors_before, &Product::factors),
                    {coefficient, factors});
    return;
  }
  like->coefficient = wide_add(like->coefficient, coefficient);
  if (like->coefficient == 0) products.erase(like);
}

bool Count::operator==(const Count& other) const {
  return terms_ == other.terms_ || std::ranges::equal(terms(), other.terms());
}

size_t Count::hash() const {
  size_t hash = 0;
  for (const Product& term : terms()) {
    hash = mix_hash(hash, static_cast<size_t>(term.coefficient));
    for (const Dim& factor : term.factors) hash = mix_hash(hash, factor.hash());
  }
  return hash;
}

std::optional<Wide> Count::number() const {
  if (terms().empty()) return 0;
  return terms().back().factors.empty() ? std::optional(terms().back().coefficient) : std::nullopt;
}

bool Count::mentions(const std::function<bool(const Symbol*)>& is_sought) const {
  const auto has_one = [&](const Dim& dim) { return std::ranges::any_of(dim.symbols(), std::cref(is_sought)); };
  return std::ranges::any_of(terms(), [&](const Product& term) { return std::ranges::any_of(term.factors, has_one); });
}

bool Count::depends_on_data() const {
  return mentions([](const Symbol* symbol) { return symbol->kind == SymbolKind::Data; });
}

bool Count::is_unknown() const {
  return mentions(&Symbol::is_unknown);
}

std::vector<const Symbol*> Count::defined_symbols() const {
  std::vector<const Symbol*> symbols;
  mentions([&](const Symbol* symbol) {
    if (symbol->definition && std::ranges::find(symbols, symbol) == symbols.end()) symbols.push_back(symbol);
    return false;
  });
  return symbols;
}

std::optional<Count> Count::map_factors(const std::function<std::optional<Dim>(const Dim&)>& replace) const {
  Count sum;
  for (const Product& term : terms()) {
    Shape factors;
    for (const Dim& factor : term.factors) {
      const auto replacement = replace(factor);
      if (!replacement) return std::nullopt;
      factors.push_back(*replacement);
    }
    sum += of(term.coefficient) * Count(factors);
  }
  return sum;
}

Count Count::with(AtSizes& sizes) const {
  return map_factors([&](const Dim& dim) { return sizes.of(dim); }).value_or(*this);
}

Count Count::smallest() const {
  return map_factors([](const Dim& dim) { return max(onnxscope::smallest(dim).value_or(0), 0); }).value_or(0);
}

std::optional<Count> Count::largest() const {
  return map_factors([](const Dim& dim) { return onnxscope::largest(dim); });
}

std::optional<Wide> Count::limit() const {
  const auto highest = [](const Dim& dim) -> std::optional<Dim> {
    const Interval range = bounds(onnxscope::largest(dim).value_or(dim));
    return range.has_high() ? std::optional(range.high) : std::nullopt;
  };
  const auto bound = map_factors(highest);
  return bound ? bound->number() : std::nullopt;
}

double Count::weight() const {
  if (is_zero()) return 0;
  if (terms_->weight) return *terms_->weight;
  double sum = 0;
  for (const Product& term : terms()) {
    auto product = static_cast<double>(term.coefficient);
    for (const Dim& factor : term.factors) product *= typical_value(factor);
    sum += product;
  }
  terms_->weight = sum;
  return sum;
}

bool Count::covers(const Count& other) const {
  return std::ranges::all_of(other.terms(), [&](const Product& term) {
    const auto like = std::ranges::find(terms(), term.factors, &Product::factors);
    return like != terms().end() && like->coefficient >= term.coefficient;
  });
}

std::optional<double> Count::ratio_to(const Count& whole) const {
  if (whole.is_zero()) return std::nullopt;
  if (is_zero()) return 0;
  const auto ratio_of = [&](size_t i) {
    return static_cast<double>(terms()[i].coefficient) / static_cast<double>(whole.terms()[i].coefficient);
  };
  if (terms().size() != whole.terms().size()) return std::nullopt;
  for (size_t i = 0; i < terms().size(); ++i) {
    const bool proportional =
        terms()[i].factors == whole.terms()[i].factors && std::abs(ratio_of(i) / ratio_of(0) - 1) < 1e-12;
    if (!proportional) return std::nullopt;
  }
  return ratio_of(0);
}

std::optional<Count> Count::divided_by(int64_t divisor) const {
  Count quotient = *this;
  for (Product& term : quotient.own_terms()) {
    if (divisor == 0 || term.coefficient % divisor != 0) return std::nullopt;
    term.coefficient /= divisor;
  }
  return quotient;
}

Count& Count::operator+=(const Count& other) {
  if (is_zero()) return *this = other;
  if (this == &other) return *this = other * 2;
  for (const Product& term : other.terms()) add(term.coefficient, term.factors);
  return *this;
}

Count& Count::operator-=(const Count& other) {
  if (this == &other) return *this = {};
  for (const Product& term : other.terms()) add(-term.coefficient, term.factors);
  return *this;
}

Count operator*(const Count& a, const Count& b) {
  if (b.number() == 1) return a;
  Count result;
  for (const Count::Product& left : a.terms()) {
    for (const Count::Product& right : b.terms()) {
      Count::Product product{.coefficient = wide_mul(left.coefficient, right.coefficient)};
      std::ranges::merge(left.factors, right.factors, std::back_inserter(product.factors), dim_before);
      result.add(product.coefficient, product.factors);
    }
  }
  return result;
}

std::string to_string(const Count& count) {
  if (count.is_zero()) return "0";
  // A factor that every term has goes in front, unless that leaves a bare number in a short sum.
  std::vector<Count::Product> terms = count.terms_->products;
  std::vector<Dim> shared;
  for (const Dim& factor : count.terms_->products.front().factors) {
    const auto can_spare = [&](const Count::Product& term) {
      const bool keeps_one = term.factors.size() > 1 || (shared.empty() && terms.size() > 2);
      return keeps_one && std::ranges::find(term.factors, factor) != term.factors.end();
    };
    if (terms.size() == 1 || !std::ranges::all_of(terms, can_spare)) continue;
    for (Count::Product& term : terms) term.factors.erase(std::ranges::find(term.factors, factor));
    shared.push_back(factor);
  }
  std::vector<std::string> summands;
  summands.reserve(terms.size());
  for (const Count::Product& term : terms) summands.push_back(product_text(term.coefficient, term.factors));
  std::string text;
  for (const Dim& factor : shared) text += to_factor_string(factor) + '*';
  if (shared.empty()) return fmt::format("{}", fmt::join(summands, " + "));
  return fmt::format("{}({})", text, fmt::join(summands, " + "));
}

}  // namespace onnxscope
