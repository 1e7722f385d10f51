#include "lib/symbolic/scope.hpp"

#include <algorithm>
#include <utility>

#include "lib/support/checked.hpp"
#include "lib/symbolic/definition.hpp"
#include "lib/symbolic/solve.hpp"

namespace onnxscope {
namespace {

using Kind = Condition::Kind;
using Facet = Constraint::Facet;

// Dropping a fact is safe, and keeps the cost of a bound from growing with the model.
constexpr size_t kMaxInequalitiesPerAtom = 16;

DefinitionPtr clamped_definition(const Symbol& symbol) {
  if (symbol.min && symbol.min == symbol.max) return define(*symbol.min);
  DefinitionPtr definition = symbol.definition;
  if (symbol.min) definition = define(Definition::Op::Max, {definition, define(*symbol.min)});
  if (symbol.max) definition = define(Definition::Op::Min, {definition, define(*symbol.max)});
  return definition;
}

/// The symbol to solve `zero == 0` for, and its value. Only the youngest of the derived symbols may go, so that
/// formulas move towards the inputs. Among inputs, `total` goes from `total == past + sequence`.
std::optional<std::pair<const Symbol*, Expr>> isolate_symbol(const Expr& zero) {
  std::optional<std::pair<const Symbol*, Expr>> best;
  const auto rank = [](const std::pair<const Symbol*, Expr>& choice) {
    const bool adds_up = std::ranges::all_of(choice.second.terms(), [](const Term& t) { return t.coefficient > 0; });
    return std::tuple(adds_up, choice.second.offset() >= 0, choice.first->age);
  };
  for (const Term& term : zero.terms()) {
    const Symbol* symbol = term.factors.front()->symbol;
    if (symbol == nullptr || term.factors.size() != 1 || checked::abs(term.coefficient) != 1) continue;
    if (!zero.only_inputs() && symbol != zero.symbols().back()) continue;
    const std::pair choice(symbol, symbol->atom->expr - zero * term.coefficient);
    if (choice.second.mentions(symbol)) continue;
    if (!best || rank(choice) > rank(*best)) best = choice;
  }
  return best;
}

/// Rewrites the term with the youngest derived symbol, or else the longest.
Rewrite orient(const Expr& zero) {
  const auto rank = [](const Term& term) {
    const Expr e = from_term({.factors = term.factors});
    return std::pair(e.only_inputs() ? 0 : e.symbols().back()->age + 1, e.weight());
  };
  Term pattern = std::ranges::max(zero.terms(), {}, rank);
  const Expr rest = zero - from_term(pattern);
  const bool negative = pattern.coefficient < 0;
  pattern.coefficient = checked::abs(pattern.coefficient);
  return {.pattern = pattern, .replacement = negative ? rest : -rest};
}

Condition without_implied_cases(const Condition& any) {
  std::vector<Condition> cases = any.parts();
  for (size_t i = cases.size(); i-- > 0;) {
    std::vector<Condition> others = cases;
    others.erase(others.begin() + static_cast<ptrdiff_t>(i));
    if (implies(cases[i], Condition::junction(Kind::Any, others))) cases = std::move(others);
  }
  return Condition::junction(Kind::Any, std::move(cases));
}

}  // namespace

Expr Scope::declare(Symbol symbol) {
  if (symbol.definition) {
    const Interval range = bounds(*symbol.definition);
    if (!symbol.min && range.has_low()) symbol.min = range.low;
    if (!symbol.max && range.has_high()) symbol.max = range.high;
    // Bounds may rest on a supposition. The definition is also evaluated where that is false, and must keep to them.
    if (is_supposing()) symbol.definition = clamped_definition(symbol);
  }
  if (symbol.min) symbol.range.low = bounds(*symbol.min).low;
  if (symbol.max) symbol.range.high = bounds(*symbol.max).high;
  return pool_.symbol(std::move(symbol)).atom->expr;
}

Expr Scope::declare_input(std::string name) {
  return declare({.name = std::move(name), .kind = SymbolKind::Input, .min = 1});
}

void Scope::allow_zero(const Symbol* symbol) {
  Symbol& owned = *pool_.find(symbol->name);
  owned.min = 0;
  owned.range.low = 0;
  memo_ = {};
}

SizeSet Scope::domain(const Symbol* symbol) const {
  const auto found = facts_.domains.find(symbol);
  return found == facts_.domains.end() ? SizeSet(symbol->range) : found->second;
}

bool Scope::require(const Condition& condition, const Reason& reason) {
  return add(condition, &reason);
}

bool Scope::suppose(const Condition& condition) {
  return add(condition, nullptr);
}

void Scope::note(const Condition& condition, const Reason& reason) {
  const Condition rest = reduce(condition);
  if (rest.kind() == Kind::All) {
    for (const Condition& part : rest.parts()) note(part, reason);
    return;
  }
  if (!rest.only_inputs() || rest.is_false()) return;
  // Of two limits on one expression, the tighter says it all.
  const auto same_limit = std::ranges::find_if(facts_.constraints, [&](const Constraint& listed) {
    const bool both_limits = listed.holds.kind() == Kind::NonNegative && rest.kind() == Kind::NonNegative;
    const bool comparable = both_limits && listed.holds.expr().sum() == rest.expr().sum();
    return listed.reason.kind == reason.kind && (comparable || listed.holds == rest);
  });
  if (same_limit == facts_.constraints.end()) {
    facts_.constraints.push_back({.holds = rest, .reason = reason});
  } else if (rest.expr().offset() < same_limit->holds.expr().offset()) {
    *same_limit = {.holds = rest, .reason = reason};
  }
}

bool Scope::add(const Condition& condition, const Reason* reason) {
  Condition rest = reduce(condition);
  if (rest.kind() == Kind::Any) rest = without_implied_cases(rest);
  if (rest.is_false()) return false;
  if (rest.kind() == Kind::All) {
    return std::ranges::all_of(rest.parts(), [&](const Condition& part) { return add(part, reason); });
  }
  if (rest.kind() == Kind::NonNegative && bounds(rest.expr()).high == 0) rest = equal(rest.expr(), 0);

  const bool listed = reason != nullptr && rest.only_inputs();
  if (const auto symbols = rest.symbols(); symbols.size() == 1) {
    const Symbol* symbol = symbols.front();
    if (const auto solution = solve(rest, symbol)) {
      if (solution->hull.empty()) return false;
      if (listed && solution->exact) list_solved(symbol, domain(symbol), solution->hull, *reason);
      narrow(symbol, solution->hull);
      if (solution->exact) return true;
    }
  }
  if (listed) facts_.constraints.push_back({.holds = rest, .reason = *reason});
  return learn(rest);
}

void Scope::narrow(const Symbol* symbol, const SizeSet& domain) {
  facts_.domains[symbol] = domain;
  memo_ = {};
}

void Scope::list_solved(const Symbol* symbol, const SizeSet& before, const SizeSet& after, const Reason& reason) {
  const auto list = [&](Facet facet, Condition holds) {
    std::erase_if(facts_.constraints, [&](const Constraint& old) {
      return old.symbol == symbol && (old.facet == facet || facet == Facet::Value);
    });
    facts_.constraints.push_back({.holds = std::move(holds), .reason = reason, .facet = facet, .symbol = symbol});
  };
  const Expr x = symbol->atom->expr;
  const Interval range = after.range();
  if (range.is_point()) {
    list(Facet::Value, equal(x, range.low));
    return;
  }
  if (after.remainders() != before.remainders()) list(Facet::Remainder, after.remainder_condition(symbol));
  const Interval implied = SizeSet(before.range(), after.remainders()).range();
  if (range.low > implied.low) list(Facet::Low, x >= range.low);
  if (range.high < implied.high) list(Facet::High, x <= range.high);
}

bool Scope::learn(const Condition& condition) {
  facts_.stated.insert(condition);
  memo_ = {};
  if (condition.kind() == Kind::Zero) return learn_equality(condition.expr());
  if (condition.kind() == Kind::NonNegative) {
    for (const Term& term : condition.expr().terms()) {
      std::vector<Expr>& known = facts_.inequalities[term.factors.front()];
      if (known.size() == kMaxInequalitiesPerAtom) known.erase(known.begin());
      if (known.empty() || known.back() != condition.expr()) known.push_back(condition.expr());
    }
  }
  return true;
}

bool Scope::learn_equality(const Expr& zero) {
  const auto isolated = isolate_symbol(zero);
  if (!isolated) {
    facts_.rewrites.push_back(orient(zero));
    memo_ = {};
    return true;
  }
  // What was known of the symbol now has to be said of its value.
  const auto& [symbol, value] = *isolated;
  const SizeSet was = domain(symbol);
  Condition inherited = was.remainder_condition(symbol);
  if (was.range().has_low()) inherited = inherited && symbol->atom->expr >= was.range().low;
  if (was.range().has_high()) inherited = inherited && symbol->atom->expr <= was.range().high;
  for (const Expr& fact : facts_.inequalities_on(symbol->atom)) inherited = inherited && fact >= 0;
  facts_.eliminated.emplace(symbol, value);
  memo_ = {};
  return suppose(inherited);
}

Supposition::Supposition(Scope& scope) : scope_(scope), facts_(scope.facts_), memo_(std::exchange(scope.memo_, {})) {
  ++scope_.suppositions_;
}

Supposition::~Supposition() {
  --scope_.suppositions_;
  if (kept_) return;
  scope_.facts_ = std::move(facts_);
  scope_.memo_ = std::move(memo_);
}

std::vector<Constraint> Supposition::new_constraints() const {
  std::vector<Constraint> added = scope_.facts_.constraints;
  std::erase_if(added, [&](const Constraint& constraint) {
    return std::ranges::find(facts_.constraints, constraint.holds, &Constraint::holds) != facts_.constraints.end();
  });
  return added;
}

bool implies(const Condition& premise, const Condition& conclusion) {
  if (premise.scope() == nullptr) return premise.is_false() || surely(conclusion);
  if (!premise.scope()->budget().spend(premise.scope()->facts().size())) return false;
  const Supposition supposition(*premise.scope());
  return !premise.scope()->suppose(premise) || surely(conclusion);
}

}  // namespace onnxscope
