// The owner of one analysis's symbols, expressions and facts.
#pragma once

#include <string>
#include <vector>

#include "lib/symbolic/condition.hpp"
#include "lib/symbolic/facts.hpp"
#include "lib/symbolic/pool.hpp"
#include "lib/symbolic/proof_budget.hpp"

namespace onnxscope {

class Scope {
 public:
  Scope() : pool_(*this) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  /// A new symbol; see Pool::symbol for its name.
  Expr declare(Symbol symbol);
  /// A new input dim, which is 1 or more.
  Expr declare_input(std::string name);
  /// Lets an input dim be 0 as well. Expressions that were built before may have relied on the opposite.
  void allow_zero(const Symbol* symbol);
  const Symbol* find(const std::string& name) const { return pool_.find(name); }
  SizeSet domain(const Symbol* symbol) const;

  /// Makes the condition a fact and lists it as a constraint. False if the facts rule it out.
  [[nodiscard]] bool require(const Condition& condition, const Reason& reason);
  /// Makes the condition a fact without listing it.
  [[nodiscard]] bool suppose(const Condition& condition);
  /// Lists the condition without reasoning from it.
  void note(const Condition& condition, const Reason& reason);

  /// The listed constraints on input symbols, solved where possible and without those that the others imply.
  std::vector<Constraint> essential_constraints();

  bool is_supposing() const { return suppositions_ > 0; }
  Pool& pool() { return pool_; }
  const Facts& facts() const { return facts_; }
  Memo& memo() { return memo_; }
  ProofBudget& budget() { return budget_; }

 private:
  friend class Supposition;

  bool add(const Condition& condition, const Reason* reason);
  void narrow(const Symbol* symbol, const SizeSet& domain);
  void list_solved(const Symbol* symbol, const SizeSet& before, const SizeSet& after, const Reason& reason);
  bool learn(const Condition& condition);
  bool learn_equality(const Expr& zero);

  Pool pool_;
  Facts facts_;
  Memo memo_;
  ProofBudget budget_;
  int suppositions_ = 0;
};

/// While it lives, facts may be added for the sake of argument. They are forgotten with it, unless kept.
class Supposition {
 public:
  explicit Supposition(Scope& scope);
  Supposition(const Supposition&) = delete;
  Supposition& operator=(const Supposition&) = delete;
  ~Supposition();

  /// The constraints listed since it began.
  std::vector<Constraint> new_constraints() const;
  void keep() { kept_ = true; }

 private:
  Scope& scope_;
  Facts facts_;
  Memo memo_;
  bool kept_ = false;
};

/// Whether `conclusion` provably holds wherever `premise` does.
bool implies(const Condition& premise, const Condition& conclusion);

}  // namespace onnxscope
