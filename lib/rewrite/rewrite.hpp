// What a rewrite works with: the nodes that its pattern matched, and the means to write their replacement.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "lib/graph/pattern.hpp"

namespace onnxscope::rewrite {

using Integers = std::vector<int64_t>;
using Reals = std::vector<double>;
/// Values that depend on the model's weights. They are computed only if they are needed.
using LazyReals = std::function<Reals()>;

/// A rewrite's precondition does not hold. If there is no reason, the rewrite is not meant for this node at all.
class NotApplicable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void require(bool holds) {
  if (!holds) throw NotApplicable("");
}

/// `fix` prints the reason.
template <typename... Args>
void require(bool holds, fmt::format_string<Args...> why_not, Args&&... args) {
  if (!holds) throw NotApplicable(fmt::format(why_not, std::forward<Args>(args)...));
}

/// `check` only needs to know what a rewrite would look like, so it skips the new weights.
enum class NewWeights : uint8_t { Compute, Skip };

/// As a NodeView, it shows the pattern's first root. What it added is removed again unless it is committed.
class Rewrite : public NodeView {
 public:
  Rewrite(EditableGraph& graph, Match match, NewWeights new_weights = NewWeights::Compute);
  Rewrite(const Rewrite&) = delete;
  Rewrite& operator=(const Rewrite&) = delete;
  ~Rewrite();

  /// The parts that the pattern names.
  const Tensor* tensor(std::string_view name) const { return match_.tensor(name); }
  NodeView matched(std::string_view name) const { return {graph(), match_.op(name)}; }
  /// The contents of a tensor that is stored in the model.
  LazyReals contents(const Tensor* stored) const;
  /// From the attribute, or else from the input, which must be stored. Empty if there is neither.
  Integers stored_list(std::string_view attribute, size_t index) const;

  /// Returns the new node's output.
  const Tensor* add(std::string_view op, std::vector<const Tensor*> inputs, std::vector<Attribute> attributes = {});
  // New constants. Reals have the type of the root's output unless another is given.
  const Tensor* integers(const Integers& values);
  const Tensor* reals(const Integers& dims, const Reals& values, std::optional<DataType> type = {});
  const Tensor* weights(const Integers& dims, const LazyReals& values, std::optional<DataType> type = {});
  const Tensor* scalar(double value) { return reals({}, {value}); }

  /// Every output of every root must be replaced.
  void replace(const Tensor* old, const Tensor* replacement) { replacements_.emplace_back(old, replacement); }
  void replace(const Tensor* replacement) { replace(output(), replacement); }

  const std::vector<Op*>& matched_ops() const { return match_.ops(); }
  const std::vector<Op*>& added_ops() const { return added_; }
  /// Throws NotApplicable if an output of a root has no replacement.
  void require_complete() const;
  /// Gives the new nodes the old outputs, and removes the matched ops that nothing else uses.
  void commit();

 private:
  const Tensor* add_constant(DataType type, const Integers& dims, std::string_view raw);

  EditableGraph& editable_;
  Match match_;
  NewWeights new_weights_;
  std::vector<Op*> added_;
  std::vector<std::pair<const Tensor*, const Tensor*>> replacements_;
  bool is_committed_ = false;
};

/// Replaces a group of nodes by others that compute the same function.
struct RewriteRule {
  /// Stable: it is in the JSON output.
  std::string_view id;
  /// Completes "the node became ...".
  std::string_view description;
  /// One for each result of the group. The first ends at the node that the target does not support.
  std::vector<Pattern> roots;
  /// Throws NotApplicable or Unknown.
  void (*apply)(Rewrite&) = nullptr;
};

/// Applies the rule without committing it. Returns why it does not apply, which may be empty, or else nothing.
std::optional<std::string> try_rule(const RewriteRule& rule, Rewrite& rewrite);

}  // namespace onnxscope::rewrite
