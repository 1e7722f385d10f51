// What a scope knows, in the forms that bounds, simplify and prove can use.
#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "lib/support/hash_map.hpp"
#include "lib/symbolic/condition.hpp"
#include "lib/symbolic/size_set.hpp"

namespace onnxscope {

enum class ConstraintKind : uint8_t {
  Required,       // the model fails without it
  Given,          // the user stated it
  Assumed,        // the model may run without it, but the formulas do not cover that
  Representable,  // likewise: a size fits the number type that the model computes it in
};

/// Where a constraint comes from.
struct Reason {
  ConstraintKind kind = ConstraintKind::Required;
  std::string node;
  std::string why;
};

struct Constraint {
  /// A solved constraint on one symbol replaces the earlier one on the same facet.
  enum class Facet : uint8_t { Unsolved, Low, High, Remainder, Value };

  Condition holds;
  Reason reason;
  Facet facet = Facet::Unsolved;
  const Symbol* symbol = nullptr;
  /// In the final list: sizes of the symbol that meet this and every other constraint on it alone.
  std::optional<SizeSet> sufficient;
};

/// An equality used from left to right.
struct Rewrite {
  Term pattern;
  Expr replacement;
};

struct Facts {
  std::unordered_map<const Symbol*, SizeSet> domains;  // where narrower than the symbol's own range
  std::unordered_map<const Symbol*, Expr> eliminated;
  std::vector<Rewrite> rewrites;
  std::unordered_map<const Atom*, std::vector<Expr>> inequalities;  // e >= 0, under each term's first factor
  std::unordered_set<Condition, ConditionHash> stated;
  std::vector<Constraint> constraints;

  size_t size() const { return domains.size() + eliminated.size() + stated.size() + constraints.size(); }
  std::span<const Expr> inequalities_on(const Atom* atom) const {
    const auto found = inequalities.find(atom);
    return found == inequalities.end() ? std::span<const Expr>() : found->second;
  }
};

/// Answers that hold until the facts change.
struct Memo {
  HashMap<const Sum*, Interval> bounds;
  HashMap<const Sum*, Expr> simplified;
  std::unordered_map<Condition, Condition, ConditionHash> reduced;
};

}  // namespace onnxscope
