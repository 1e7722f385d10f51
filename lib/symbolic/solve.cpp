#include "lib/symbolic/solve.hpp"

#include <algorithm>

#include "lib/support/checked.hpp"
#include "lib/symbolic/scope.hpp"

namespace onnxscope {
namespace {

constexpr int64_t kMaxPeriodLength = 4096;
constexpr int64_t kMaxTrials = 16384;
constexpr size_t kMaxPieces = 4;

/// f(x + period) == f(x) + rise for every x >= from.
struct Trend {
  int64_t from = 0;
  int64_t period = 1;
  int64_t rise = 0;

  int64_t rise_over(int64_t multiple_of_period) const { return checked::mul(rise, multiple_of_period / period); }
};

class TrendFinder {
 public:
  explicit TrendFinder(const Symbol* symbol) : symbol_(symbol), domain_(symbol->atom->scope->domain(symbol)) {}

  const SizeSet& domain() const { return domain_; }

  std::optional<Trend> of(const Expr& e) const {
    Trend sum = flat();
    for (const Term& term : e.terms()) {
      const auto part = term.factors.size() == 1 ? of(*term.factors.front()) : std::nullopt;
      const auto both = part ? common(sum, *part) : std::nullopt;
      if (!part || !both) return std::nullopt;
      const int64_t added = checked::mul(term.coefficient, part->rise_over(both->period));
      sum = {.from = both->from, .period = both->period, .rise = checked::add(sum.rise_over(both->period), added)};
    }
    return sum;
  }

  /// From where, and with which period, the condition's truth repeats.
  std::optional<Trend> of(const Condition& condition) const {
    if (condition.is_comparison()) return of_sign(condition.expr());
    std::optional<Trend> whole = flat();
    for (const Condition& part : condition.parts()) {
      const auto next = of(part);
      whole = whole && next ? common(*whole, *next) : std::nullopt;
    }
    return whole;
  }

 private:
  Trend flat() const { return {.from = domain_.range().low, .period = domain_.period()}; }

  static std::optional<Trend> common(const Trend& a, const Trend& b) {
    const int64_t period = checked::lcm(a.period, b.period);
    if (period > kMaxPeriodLength) return std::nullopt;
    return Trend{.from = std::max(a.from, b.from), .period = period};
  }

  std::optional<Trend> of_sign(const Expr& e) const {
    auto trend = of(e);
    if (!trend || trend->rise == 0) return trend;
    // A rising value is positive once its lowest point has climbed past zero; likewise a falling one.
    int64_t deficit = 0;
    for (int64_t i = 0; i < trend->period; ++i) {
      const auto value = evaluate(e, {{symbol_, checked::add(trend->from, i)}});
      if (!value) return std::nullopt;
      deficit = std::max(deficit, trend->rise > 0 ? checked::sub(1, *value) : checked::add(*value, 1));
    }
    const int64_t periods = checked::ceil_div(deficit, checked::abs(trend->rise));
    return Trend{.from = checked::add(trend->from, checked::mul(periods, trend->period)), .period = trend->period};
  }

  std::optional<Trend> of(const Atom& atom) const {
    if (atom.kind == AtomKind::Symbol) return Trend{.from = domain_.range().low, .period = 1, .rise = 1};
    if (atom.kind == AtomKind::Broadcast) return std::nullopt;
    if (atom.kind != AtomKind::Quotient) return of_extremum(atom);
    const auto numerator = of(atom.numerator());
    const auto d = atom.divisor().constant();
    if (!numerator || !d) return std::nullopt;
    const int64_t shared = checked::gcd(numerator->rise, *d);
    return Trend{.from = numerator->from,
                 .period = checked::mul(numerator->period, *d / shared),
                 .rise = numerator->rise / shared};
  }

  std::optional<Trend> of_extremum(const Atom& atom) const {
    std::optional<Trend> whole = flat();
    std::vector<Trend> parts;
    for (const Expr& operand : atom.operands) {
      const auto part = of(operand);
      if (!part || !whole) return std::nullopt;
      whole = common(*whole, *part);
      for (const Expr& earlier : std::span(atom.operands).first(parts.size())) {
        const auto order = of_sign(operand - earlier);
        whole = whole && order ? common(*whole, *order) : std::nullopt;
      }
      parts.push_back(*part);
    }
    if (!whole) return std::nullopt;
    whole->rise = parts.front().rise_over(whole->period);
    for (const Trend& part : parts) {
      const int64_t rise = part.rise_over(whole->period);
      whole->rise = atom.kind == AtomKind::Min ? std::min(whole->rise, rise) : std::max(whole->rise, rise);
    }
    return whole;
  }

  const Symbol* symbol_;
  SizeSet domain_;
};

/// The members of the domain that stand for all of them; nothing if there are too many.
std::optional<std::vector<int64_t>> trials(const SizeSet& domain, const std::optional<Trend>& trend) {
  const int64_t first = domain.range().low;
  const int64_t last = std::min(domain.range().high, trend ? checked::add(trend->from, trend->period) : kInfinity);
  if (last == kInfinity || checked::sub(last, first) > kMaxTrials) return std::nullopt;
  std::vector<int64_t> values;
  for (int64_t x = first; x <= last; ++x) {
    if (domain.contains(x)) values.push_back(x);
  }
  return values;
}

std::optional<Solution> solve_by_trial(const Condition& condition, const Symbol* symbol) {
  const TrendFinder finder(symbol);
  const SizeSet& domain = finder.domain();
  const auto trend = finder.of(condition);
  const auto values = trials(domain, trend);
  if (!values) return std::nullopt;

  std::vector<int64_t> solutions;
  std::vector<int64_t> others;
  Bindings at = {{symbol, 0}};
  for (const int64_t x : *values) {
    at.front().second = x;
    const Truth truth = evaluate(condition, at);
    if (truth == Truth::Unknown) return std::nullopt;
    (truth == Truth::Yes ? solutions : others).push_back(x);
  }
  if (others.empty()) return Solution{.hull = domain, .exact = true, .always = true};
  if (solutions.empty()) return Solution{.hull = SizeSet({.low = 1, .high = 0}), .exact = true};

  const bool repeats = trend && solutions.back() >= trend->from && values->back() < domain.range().high;
  const Interval range{.low = solutions.front(), .high = repeats ? domain.range().high : solutions.back()};
  const auto is_exact = [&](const SizeSet& set) {
    return std::ranges::none_of(others, [&](int64_t x) { return set.contains(x); });
  };
  if (const SizeSet plain = domain.within(range); is_exact(plain)) {
    return Solution{.hull = plain, .exact = true};
  }
  std::vector<bool> remainders(trend ? trend->period : domain.period());
  for (const int64_t x : solutions) remainders[checked::mod(x, std::ssize(remainders))] = true;
  const SizeSet thinned(range, std::move(remainders));
  return Solution{.hull = thinned, .exact = is_exact(thinned)};
}

std::optional<PiecewiseSolution> piecewise(const Condition& condition, const Symbol* symbol) {
  const TrendFinder finder(symbol);
  const Interval range = finder.domain().range();
  const auto trend = finder.of(condition);
  if (!trend || checked::sub(trend->from, range.low) > kMaxTrials) return std::nullopt;
  const auto solves = [&](int64_t x) { return evaluate(condition, {{symbol, x}}) == Truth::Yes; };

  std::vector<bool> remainders(trend->period);
  for (int64_t x = trend->from; x < checked::add(trend->from, trend->period); ++x) {
    remainders[checked::mod(x, trend->period)] = solves(x);
  }
  const auto is_regular = [&](int64_t x) -> bool { return remainders[checked::mod(x, trend->period)]; };
  int64_t first_regular = range.low;
  for (int64_t x = range.low; x < trend->from; ++x) {
    if (is_regular(x) && !solves(x)) first_regular = x + 1;
  }
  const SizeSet regular({.low = first_regular, .high = range.high}, remainders);

  const Expr size = symbol->atom->expr;
  Condition holds = false;
  if (!regular.empty())
    holds = regular.remainder_condition(symbol) && (first_regular == range.low || size >= first_regular);
  for (int64_t low = range.low; low < trend->from; ++low) {
    if (!solves(low) || regular.contains(low)) continue;
    int64_t high = low;
    while (high + 1 < trend->from && solves(high + 1)) ++high;
    holds = holds || (low == high ? equal(size, low) : (low == range.low || size >= low) && size <= high);
    low = high;
  }
  if (holds.parts().size() > kMaxPieces) return std::nullopt;
  return PiecewiseSolution{.holds = holds, .regular = regular};
}

/// `x >= c`, `x <= c` and `x == c` need no trials, however large c is.
std::optional<Interval> plain_range(const Condition& condition, const Symbol* symbol) {
  if (!condition.is_comparison() || condition.kind() == Condition::Kind::NonZero) return std::nullopt;
  const Expr& e = condition.expr();
  if (e.without_offset() == symbol->atom->expr) {
    const int64_t c = checked::sub(0, e.offset());
    return condition.kind() == Condition::Kind::Zero ? Interval::point(c) : Interval{.low = c};
  }
  if (e.without_offset() == -symbol->atom->expr) return Interval{.high = e.offset()};
  return std::nullopt;
}

}  // namespace

std::optional<Solution> solve(const Condition& condition, const Symbol* symbol) {
  const SizeSet domain = symbol->atom->scope->domain(symbol);
  try {
    if (const auto range = plain_range(condition, symbol)) {
      const SizeSet hull = domain.within(*range);
      return Solution{.hull = hull, .exact = true, .always = hull.range() == domain.range()};
    }
    return domain.range().has_low() ? solve_by_trial(condition, symbol) : std::nullopt;
  } catch (const Unknown&) {
    return std::nullopt;
  }
}

std::optional<PiecewiseSolution> solve_piecewise(const Condition& condition, const Symbol* symbol) {
  try {
    return symbol->atom->scope->domain(symbol).range().has_low() ? piecewise(condition, symbol) : std::nullopt;
  } catch (const Unknown&) {
    return std::nullopt;
  }
}

std::optional<Expr> fit_single_quotient(const Expr& e) {
  if (e.symbols().size() != 1) return std::nullopt;
  const Symbol* symbol = e.symbols().front();
  const TrendFinder finder(symbol);
  if (!finder.domain().range().has_low()) return std::nullopt;
  try {
    const auto trend = finder.of(e);
    const auto values = trend ? trials(finder.domain(), trend) : std::nullopt;
    if (!trend || !values) return std::nullopt;
    const int64_t shared = checked::gcd(trend->rise, trend->period);
    const int64_t a = trend->rise / shared;
    const int64_t d = trend->period / shared;
    Interval b;
    for (const int64_t x : *values) {
      const auto value = evaluate(e, {{symbol, x}});
      if (!value) return std::nullopt;
      const int64_t least = checked::sub(checked::mul(d, *value), checked::mul(a, x));
      b = intersection(b, {.low = least, .high = checked::add(least, d - 1)});
      if (b.low > b.high) return std::nullopt;
    }
    return floor_div(a * symbol->atom->expr + b.high, d);
  } catch (const Unknown&) {
    return std::nullopt;
  }
}

}  // namespace onnxscope
