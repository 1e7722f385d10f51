// Tries the rewrites on the nodes that a target does not support, and keeps those that help.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "lib/rewrite/passes.hpp"
#include "lib/rewrite/patterns/rules.hpp"

namespace onnxscope::rewrite {
namespace {

// One rewrite can leave a node that another applies to.
constexpr int kMaxRewriteRounds = 4;

/// One application of a rule, by the nodes that it removed and added.
struct Edit {
  const Step* root = nullptr;
  std::vector<const Node*> removed;
  std::vector<const Node*> added;
};

/// The main graph's nodes, by name.
class Statuses {
 public:
  explicit Statuses(const Placement& placement) {
    for (const NodePlacement& node : placement.nodes) {
      if (node.step != nullptr && node.step->site.owner == nullptr) statuses_.emplace(node.name, node.status);
    }
  }

  PlacementScore score(const std::vector<const Node*>& nodes) const {
    PlacementScore total;
    for (const Node* node : nodes) {
      if (const auto found = statuses_.find(node->name); found != statuses_.end()) total.add(found->second, node->op);
    }
    return total;
  }

 private:
  std::unordered_map<std::string_view, Status> statuses_;
};

class Improver {
 public:
  Improver(Snapshot& snapshot, Placement& placement, const Place& place, PassContext& context)
      : snapshot_(snapshot), placement_(placement), place_(place), context_(context) {}

  bool try_everywhere(const RewriteRule& rule) {
    std::unordered_set<const Step*> roots;
    for (const size_t position : nodes_to_rewrite(placement_)) {
      const Step* step = placement_.nodes[position].step;
      if (may_end_at(rule.roots.front(), *step->node)) roots.insert(step);
    }
    // All at once first, because each trial is a check of the whole model.
    while (!roots.empty()) {
      if (try_together(rule, roots)) return true;
    }
    return false;
  }

  std::vector<Skipped> skipped() const {
    std::vector<Skipped> list;
    for (const NodePlacement& node : placement_.nodes) {
      const auto reason = reasons_.find(node.name);
      if (node.status > Status::Supported && reason != reasons_.end()) list.push_back({node.name, reason->second});
    }
    return list;
  }

 private:
  /// Keeps the result if it is better. Otherwise leaves fewer roots for the next trial.
  bool try_together(const RewriteRule& rule, std::unordered_set<const Step*>& roots) {
    std::optional<EditableGraph> graph(snapshot_.analysis);
    std::vector<Edit> edits = apply(rule, std::exchange(roots, {}), *graph);
    if (edits.empty()) return false;
    remove_dead_code(*graph);
    Snapshot trial = context_.analyze(to_model(*graph));
    Placement outcome = place_(trial.analysis);

    const Statuses before(placement_);
    const Statuses after(outcome);
    const auto helps = [&](const Edit& edit) { return after.score(edit.added) < before.score(edit.removed); };
    const auto useless = std::ranges::stable_partition(edits, helps);
    if (useless.empty() && !trial.analysis.failure && score_model(outcome) < score_model(placement_)) {
      list(rule, edits);
      graph.reset();  // it refers to the old snapshot
      placement_ = std::move(outcome);
      snapshot_ = std::move(trial);
      return true;
    }
    // If each edit helps and the whole does not, some of them harm their neighbours.
    const auto first_dropped = useless.empty() ? edits.begin() + std::ssize(edits) / 2 : useless.begin();
    for (const Edit& edit : std::span(edits.begin(), first_dropped)) roots.insert(edit.root);
    for (const Edit& edit : std::span(first_dropped, edits.end())) {
      reasons_.try_emplace(edit.root->node->name, fmt::format("as {}, it would be no better", rule.description));
    }
    return false;
  }

  std::vector<Edit> apply(const RewriteRule& rule, const std::unordered_set<const Step*>& roots, EditableGraph& graph) {
    std::vector<Edit> edits;
    for (Op& op : graph.live_ops()) {
      auto found = roots.contains(op.step) ? match(graph, op, rule.roots) : std::nullopt;
      if (!found) continue;
      Rewrite rewrite(graph, std::move(*found));
      if (const auto why = try_rule(rule, rewrite)) {
        if (!why->empty()) reasons_[op.node->name] = fmt::format("it cannot become {}: {}", rule.description, *why);
        continue;
      }
      rewrite.commit();
      Edit& edit = edits.emplace_back(op.step);
      for (const Op* matched : rewrite.matched_ops()) {
        if (matched->is_removed) edit.removed.push_back(matched->node);
      }
      for (const Op* added : rewrite.added_ops()) edit.added.push_back(added->node);
    }
    return edits;
  }

  void list(const RewriteRule& rule, const std::vector<Edit>& edits) {
    for (const Edit& edit : edits) {
      const Node& node = *edit.root->node;
      reasons_.erase(node.name);
      context_.changes.push_back(
          {std::string(rule.id), node.name, fmt::format("{} became {}", node.op, rule.description)});
    }
  }

  Snapshot& snapshot_;
  Placement& placement_;
  const Place& place_;
  PassContext& context_;
  std::map<std::string, std::string> reasons_;  // by node
};

}  // namespace

std::vector<Skipped> improve(Snapshot& snapshot, Placement& placement, const Place& place, PassContext& context) {
  Improver improver(snapshot, placement, place, context);
  for (int round = 0; round < kMaxRewriteRounds; ++round) {
    const auto applies = [&](const RewriteRule& rule) { return improver.try_everywhere(rule); };
    if (std::ranges::count_if(rewrite_rules(), applies) == 0) break;
  }
  return improver.skipped();
}

}  // namespace onnxscope::rewrite
