#include "lib/profile/count.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/support/checked.hpp"
#include "lib/symbolic/extremes.hpp"
#include "lib/symbolic/polynomial.hpp"
#include "lib/symbolic/printer.hpp"

namespace onnxscope {
namespace {

constexpr int64_t kTypicalSize = 256;

Wide wide_add(Wide a, Wide b) {
  Wide sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw Unknown("a count does not fit in 128 bits");
  return sum;
}

Wide wide_mul(Wide a, Wide b) {
  Wide product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw Unknown("a count does not fit in 128 bits");
  return product;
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
    add({.coefficient = dim.offset()});
    return;
  }
  if (dim.as_atom() != nullptr) {
    terms_.push_back({.factors = {dim}});
    return;
  }
  const Term common = common_factor(std::array{dim});
  Product product{.coefficient = common.coefficient};
  for (const Atom* factor : common.factors) product.factors.push_back(factor->expr);
  if (const Dim rest = divide_terms(dim, common).quotient; rest != 1) product.factors.push_back(rest);
  std::ranges::sort(product.factors, dim_before);
  terms_.push_back(std::move(product));
}

Count Count::of(Wide number) {
  Count count;
  count.add({.coefficient = number});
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
    const Product& part = factor.terms_.front();
    product.coefficient = wide_mul(product.coefficient, part.coefficient);
    product.factors.insert(product.factors.end(), part.factors.begin(), part.factors.end());
  }
  std::ranges::sort(product.factors, dim_before);
  add(std::move(product));
}

void Count::add(Product product) {
  if (product.coefficient == 0) return;
  const auto place = std::ranges::lower_bound(terms_, product.factors, factors_before, &Product::factors);
  if (place == terms_.end() || place->factors != product.factors) {
    terms_.insert(place, std::move(product));
    return;
  }
  place->coefficient = wide_add(place->coefficient, product.coefficient);
  if (place->coefficient == 0) terms_.erase(place);
}

std::optional<Wide> Count::number() const {
  if (terms_.empty()) return 0;
  return terms_.back().factors.empty() ? std::optional(terms_.back().coefficient) : std::nullopt;
}

bool Count::depends_on(SymbolKind kind) const {
  const auto has_kind = [&](const Dim& dim) { return std::ranges::count(dim.symbols(), kind, &Symbol::kind) > 0; };
  return std::ranges::any_of(terms_, [&](const Product& term) { return std::ranges::any_of(term.factors, has_kind); });
}

std::optional<Count> Count::map_factors(const std::function<std::optional<Dim>(const Dim&)>& replace) const {
  Count sum;
  for (const Product& term : terms_) {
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

Count Count::with(const Bindings& bindings) const {
  const auto bound = [&](Dim dim) {
    for (const auto& [symbol, value] : bindings) dim = substitute(dim, symbol, value);
    return dim;
  };
  return map_factors(bound).value_or(*this);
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
  double sum = 0;
  for (const Product& term : terms_) {
    auto product = static_cast<double>(term.coefficient);
    for (const Dim& factor : term.factors) product *= typical_value(factor);
    sum += product;
  }
  return sum;
}

bool Count::covers(const Count& other) const {
  return std::ranges::all_of(other.terms_, [&](const Product& term) {
    const auto like = std::ranges::find(terms_, term.factors, &Product::factors);
    return like != terms_.end() && like->coefficient >= term.coefficient;
  });
}

std::optional<double> Count::ratio_to(const Count& whole) const {
  if (whole.is_zero()) return std::nullopt;
  if (is_zero()) return 0;
  const auto ratio_of = [&](size_t i) {
    return static_cast<double>(terms_[i].coefficient) / static_cast<double>(whole.terms_[i].coefficient);
  };
  if (terms_.size() != whole.terms_.size()) return std::nullopt;
  for (size_t i = 0; i < terms_.size(); ++i) {
    const bool proportional =
        terms_[i].factors == whole.terms_[i].factors && std::abs(ratio_of(i) / ratio_of(0) - 1) < 1e-12;
    if (!proportional) return std::nullopt;
  }
  return ratio_of(0);
}

std::optional<Count> Count::divided_by(int64_t divisor) const {
  Count quotient = *this;
  for (Product& term : quotient.terms_) {
    if (divisor == 0 || term.coefficient % divisor != 0) return std::nullopt;
    term.coefficient /= divisor;
  }
  return quotient;
}

Count& Count::operator+=(const Count& other) {
  for (const Product& term : other.terms_) add(term);
  return *this;
}

Count& Count::operator-=(const Count& other) {
  for (const Product& term : other.terms_) add({.coefficient = -term.coefficient, .factors = term.factors});
  return *this;
}

Count operator*(const Count& a, const Count& b) {
  Count result;
  for (const Count::Product& left : a.terms_) {
    for (const Count::Product& right : b.terms_) {
      Count::Product product{.coefficient = wide_mul(left.coefficient, right.coefficient)};
      std::ranges::merge(left.factors, right.factors, std::back_inserter(product.factors), dim_before);
      result.add(std::move(product));
    }
  }
  return result;
}

std::string to_string(const Count& count) {
  if (count.is_zero()) return "0";
  // A factor that every term has goes in front, unless that leaves a bare number in a short sum.
  std::vector<Count::Product> terms = count.terms_;
  std::vector<Dim> shared;
  for (const Dim& factor : count.terms_.front().factors) {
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
