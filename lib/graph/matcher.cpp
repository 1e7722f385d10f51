// Finds a Pattern in a graph, by backtracking over alternatives and the order of commutative operands.
#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "lib/graph/pattern.hpp"

namespace onnxscope {
namespace {

bool is_commutative(const Op& op) {
  return op.is_any_of({"Add", "And", "Equal", "Max", "Mean", "Min", "Mul", "Or", "Sum", "Xor"});
}

/// The most ops on a path through it.
int depth_of(const Pattern& pattern) {
  int depth = 0;
  for (const Pattern& operand : pattern.operands) depth = std::max(depth, depth_of(operand));
  if (!pattern.operators.empty()) ++depth;
  for (const Pattern& alternative : pattern.alternatives) depth = std::max(depth, depth_of(alternative));
  return depth;
}

}  // namespace

bool may_end_at(const Pattern& pattern, const Node& node) {
  const auto fits = [&](const Pattern& alternative) { return may_end_at(alternative, node); };
  const auto names_it = [&](std::string_view name) {
    if (name == kAnyOperator) return true;
    return node.domain.empty() ? name == node.op : name.ends_with(node.op) && name == node.qualified_op();
  };
  return std::ranges::any_of(pattern.operators, names_it) || std::ranges::any_of(pattern.alternatives, fits);
}

class Matcher {
 public:
  Matcher(const EditableGraph& graph, std::span<const Pattern> roots, const OpFilter& filter)
      : graph_(graph), roots_(roots), filter_(filter) {}

  std::optional<Match> run(Op& root) && { return try_root(root) ? std::optional(std::move(match_)) : std::nullopt; }

 private:
  struct Goal {
    const Pattern* pattern = nullptr;
    const Tensor* tensor = nullptr;
  };

  bool try_root(Op& op) {
    const Pattern& pattern = roots_[match_.roots_.size()];
    match_.roots_.push_back(&op);
    if (try_goal({&pattern, op.output(pattern.output_index)})) return true;
    match_.roots_.pop_back();
    return false;
  }

  /// Matches what remains. If that fails, it leaves the state as it found it.
  bool solve() {
    if (goals_.empty()) {
      if (match_.roots_.size() == roots_.size()) return has_no_outside_readers();
      return std::ranges::any_of(next_root_candidates(), [&](Op* op) { return try_root(*op); });
    }
    const Goal goal = goals_.back();
    goals_.pop_back();
    if (try_goal(goal)) return true;
    goals_.push_back(goal);
    return false;
  }

  bool try_goal(const Goal& goal) {
    const auto& [pattern, tensor] = goal;
    const Tensor* bound = match_.tensor(pattern->name);
    if (tensor == nullptr || (bound != nullptr && bound != tensor)) return false;
    Op* op = pattern->operators.empty() ? nullptr : graph_.producer(tensor);
    if (!pattern->operators.empty() && !fits(goal, op)) return false;
    if (!std::ranges::all_of(pattern->tests, [&](const Pattern::Test& test) { return test(graph_, *tensor); }))
      return false;

    const size_t bindings = match_.bindings_.size();
    if (!pattern->name.empty()) match_.bindings_.push_back({.name = pattern->name, .tensor = tensor, .op = op});
    if (op != nullptr ? try_op(*pattern, *op) : try_alternatives(goal)) return true;
    match_.bindings_.resize(bindings);
    return false;
  }

  bool try_alternatives(const Goal& goal) {
    if (goal.pattern->alternatives.empty()) return solve();
    const auto matches = [&](const Pattern& alternative) { return try_goal({&alternative, goal.tensor}); };
    return std::ranges::any_of(goal.pattern->alternatives, matches);
  }

  bool fits(const Goal& goal, const Op* op) const {
    const Pattern& pattern = *goal.pattern;
    if (op == nullptr || !may_end_at(pattern, *op->node) || op->output(pattern.output_index) != goal.tensor)
      return false;
    if (op->step == nullptr || op->owner() != match_.roots_.front()->owner() || (filter_ && !filter_(*op)))
      return false;
    if (pattern.operands.empty() || pattern.allows_more_inputs) return true;
    const auto further = op->inputs | std::views::drop(pattern.operands.size());
    return std::ranges::all_of(further, [](const Tensor* input) { return input == nullptr; });
  }

  bool try_op(const Pattern& pattern, Op& op) {
    const bool is_new = std::ranges::find(match_.ops_, &op) == match_.ops_.end();
    if (is_new) match_.ops_.push_back(&op);
    if (!pattern.allows_other_readers) exclusive_.push_back(&op);
    const bool may_swap = pattern.operands.size() == 2 && !pattern.is_ordered && is_commutative(op);
    if (try_operands(pattern, op, false) || (may_swap && try_operands(pattern, op, true))) return true;
    if (!pattern.allows_other_readers) exclusive_.pop_back();
    if (is_new) match_.ops_.pop_back();
    return false;
  }

  bool try_operands(const Pattern& pattern, const Op& op, bool swapped) {
    const size_t pending = goals_.size();
    for (size_t i = pattern.operands.size(); i-- > 0;)
      goals_.push_back({&pattern.operands[i], op.input(swapped ? 1 - i : i)});
    if (solve()) return true;
    goals_.resize(pending);
    return false;
  }

  bool has_no_outside_readers() const {
    const auto stays_inside = [&](const Tensor* output) {
      size_t inside = 0;
      for (const Op* op : match_.ops_) inside += std::ranges::count(op->inputs, output);
      return output == nullptr || (!graph_.is_output(output) && graph_.use_count(output) == inside);
    };
    return std::ranges::all_of(exclusive_, [&](const Op* op) {
      return std::ranges::count(match_.roots_, op) > 0 || std::ranges::all_of(op->outputs, stays_inside);
    });
  }

  /// The ops that are not yet matched and lie close enough behind a named tensor.
  std::vector<Op*> next_root_candidates() const {
    std::vector<const Tensor*> frontier;
    for (const Match::Binding& binding : match_.bindings_) frontier.push_back(binding.tensor);
    std::vector<Op*> reached;
    for (int depth = depth_of(roots_[match_.roots_.size()]); depth > 0; --depth) {
      for (const Tensor* tensor : std::exchange(frontier, {})) {
        for (const Use& use : graph_.uses(tensor)) {
          if (std::ranges::count(reached, use.op) > 0) continue;
          reached.push_back(use.op);
          frontier.insert(frontier.end(), use.op->outputs.begin(), use.op->outputs.end());
        }
      }
    }
    std::erase_if(reached, [&](const Op* op) { return std::ranges::count(match_.ops_, op) > 0; });
    return reached;
  }

  const EditableGraph& graph_;
  std::span<const Pattern> roots_;
  const OpFilter& filter_;
  Match match_;
  std::vector<Goal> goals_;
  /// The matched ops that may have no readers outside the match.
  std::vector<const Op*> exclusive_;
};

const Tensor* Match::tensor(std::string_view name) const {
  const auto found = std::ranges::find(bindings_, name, &Binding::name);
  return found == bindings_.end() ? nullptr : found->tensor;
}

Op& Match::op(std::string_view name) const {
  for (const Binding& binding : bindings_) {
    if (binding.name == name && binding.op != nullptr) return *binding.op;
  }
  throw std::logic_error(fmt::format("no op of the pattern is named '{}'", name));
}

std::optional<Match> match(const EditableGraph& graph, Op& root, std::span<const Pattern> patterns,
                           const OpFilter& filter) {
  if (!root.is_live() || !may_end_at(patterns.front(), *root.node)) return std::nullopt;
  return Matcher(graph, patterns, filter).run(root);
}

std::optional<Match> match(const EditableGraph& graph, Op& root, const Pattern& pattern, const OpFilter& filter) {
  return match(graph, root, std::span(&pattern, 1), filter);
}

}  // namespace onnxscope
