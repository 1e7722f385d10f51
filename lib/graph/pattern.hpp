// Groups of nodes written as expressions, such as op("Mul", {any("x"), op("Sigmoid", {any("x")})}).
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "lib/graph/cleanup.hpp"
#include "lib/graph/node_view.hpp"

namespace onnxscope {

inline constexpr std::string_view kAnyOperator = "*";

/// Describes a tensor, and the ops that produce it. All parts that have one name must match the same tensor.
struct Pattern {
  using Test = std::function<bool(const EditableGraph&, const Tensor&)>;

  std::string_view name;
  /// As Node::qualified_op gives them. Empty if any tensor will do, whatever produces it.
  std::vector<std::string_view> operators;
  /// Empty if any inputs will do.
  std::vector<Pattern> operands;
  std::vector<Pattern> alternatives;
  std::vector<Test> tests;
  size_t output_index = 0;
  bool allows_other_readers = false;
  bool allows_more_inputs = false;
  bool is_ordered = false;

  Pattern as(std::string_view new_name) const;
  /// The tensor is this output of its op, not the first.
  Pattern output(size_t index) const;
  /// The op's outputs may also be used outside the match.
  Pattern shared() const;
  /// The op may have inputs after the operands.
  Pattern with_more_inputs() const;
  /// The two operands of a commutative operator may not swap.
  Pattern in_order() const;
  Pattern where(Test test) const;
};

namespace pattern {

Pattern any(std::string_view name = {});
/// A constant that the caller cannot override.
Pattern constant(std::string_view name = {});
/// Such a constant with one element, which is within `tolerance` of `value`.
Pattern scalar(double value, double tolerance = 0);
/// A tensor whose contents are in the model, as an initializer or in a Constant node.
Pattern stored(std::string_view name = {});
Pattern op(std::string_view standard_op, std::vector<Pattern> operands = {});
Pattern any_op(std::vector<std::string_view> standard_ops, std::vector<Pattern> operands = {});
/// The first that matches.
Pattern one_of(std::vector<Pattern> alternatives);

}  // namespace pattern

class Match {
 public:
  /// The op of each root pattern, in their order.
  const std::vector<Op*>& roots() const { return roots_; }
  /// Every op that was matched, the first root first.
  const std::vector<Op*>& ops() const { return ops_; }
  /// Null if the name is in an alternative that was not taken.
  const Tensor* tensor(std::string_view name) const;
  /// The op of a named op pattern. Throws std::logic_error if there is none.
  Op& op(std::string_view name) const;

 private:
  friend class Matcher;

  struct Binding {
    std::string_view name;
    const Tensor* tensor = nullptr;
    Op* op = nullptr;
  };

  std::vector<Op*> roots_;
  std::vector<Op*> ops_;
  std::vector<Binding> bindings_;
};

/// A quick test by the operator alone.
bool may_end_at(const Pattern& pattern, const Node& node);

/// Matches a pattern that ends at `root`. All matched ops are analysed, lie in one graph and pass the filter.
/// Only a root, or a part that is `shared()`, may have readers outside the match.
std::optional<Match> match(const EditableGraph& graph, Op& root, const Pattern& pattern, const OpFilter& filter = {});

/// The same for a group with several results. The first pattern ends at `root`. Each further one is looked for
/// downstream of the tensors that are named so far, so it must share a name with an earlier one.
std::optional<Match> match(const EditableGraph& graph, Op& root, std::span<const Pattern> patterns,
                           const OpFilter& filter = {});

}  // namespace onnxscope
