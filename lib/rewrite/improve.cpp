// Tries the rewrites on the nodes that a target does not take, and keeps those that help.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "lib/rewrite/passes.hpp"
#include "lib/rewrite/recipes.hpp"
#include "lib/support/checked.hpp"

namespace onnxscope::rewrite {
namespace {

// One rewrite can leave a node that another takes up.
constexpr int kMaxRounds = 4;

using Edit = Patch::Result;

/// The worst first. Of two placements with as many fallbacks, the one that keeps its products is better.
struct Badness {
  size_t rejected = 0;
  size_t fallback = 0;
  size_t products_off_target = 0;
  size_t uncertain = 0;

  void add(Status status, std::string_view op = {}) {
    rejected += status == Status::Rejected ? 1 : 0;
    fallback += status == Status::Fallback ? 1 : 0;
    uncertain += status == Status::Uncertain ? 1 : 0;
    const bool is_product = op.starts_with("Conv") || op == "Gemm" || op == "MatMul";
    products_off_target += status == Status::Fallback && is_product ? 1 : 0;
  }

  auto operator<=>(const Badness&) const = default;
};

Badness badness(const Placement& placement) {
  Badness whole;
  for (const NodePlacement& node : placement.nodes) whole.add(node.status, node.op);
  for (const Finding& finding : placement.findings) {
    if (!finding.node && !finding.rule->id.starts_with("gate/")) whole.add(finding.status);
  }
  return whole;
}

/// The main graph's nodes, by name.
class Statuses {
 public:
  explicit Statuses(const Placement& placement) {
    for (const NodePlacement& node : placement.nodes) {
      if (node.step != nullptr && node.step->site.owner == nullptr) statuses_.emplace(node.name, node.status);
    }
  }

  Status of(const Node& node) const {
    const auto found = statuses_.find(node.name);
    return found == statuses_.end() ? Status::Folded : found->second;
  }

 private:
  std::unordered_map<std::string_view, Status> statuses_;
};

bool helps(const Edit& edit, const Statuses& before, const Statuses& after) {
  Badness old;
  Badness fresh;
  for (const Step* step : edit.replaced) old.add(before.of(*step->node), step->node->op);
  for (const Node& node : edit.nodes) fresh.add(after.of(node), node.op);
  return fresh < old;
}

Model with_edits(Draft draft, const Model& original, std::span<const Edit> edits) {
  std::unordered_map<const Node*, const Edit*> replacing;
  Graph& graph = draft.model.graph;
  for (const Edit& edit : edits) {
    for (const Step* step : edit.replaced) replacing[step->node] = step == edit.replaced.front() ? &edit : nullptr;
    graph.initializers.insert(graph.initializers.end(), edit.constants.begin(), edit.constants.end());
  }
  graph.nodes.clear();
  for (const Node& node : original.graph.nodes) {
    const auto found = replacing.find(&node);
    if (found == replacing.end()) {
      graph.nodes.push_back(node);
    } else if (found->second != nullptr) {
      graph.nodes.insert(graph.nodes.end(), found->second->nodes.begin(), found->second->nodes.end());
    }
  }
  draft.remove_unused();
  return std::move(draft.model);
}

class Improver {
 public:
  Improver(Stage& stage, Placement& placement, const FixOptions& options, Workshop& shop)
      : stage_(stage), placement_(placement), options_(options), shop_(shop) {}

  bool try_recipe(const Recipe& recipe) {
    const std::vector<const Step*> steps = candidates(recipe);
    if (steps.empty()) return false;
    Draft draft(*stage_.model);
    std::vector<Edit> edits = write_edits(recipe, steps, draft);
    // All at once first, because each trial is a whole check.
    while (!edits.empty()) {
      Stage trial = shop_.stage(with_edits(draft, *stage_.model, edits));
      Placement outcome = options_.place(trial.analysis);
      const Statuses before(placement_);
      const Statuses after(outcome);
      const auto useless =
          std::ranges::stable_partition(edits, [&](const Edit& edit) { return helps(edit, before, after); });
      if (useless.empty() && !trial.analysis.failure && badness(outcome) < badness(placement_)) {
        list(recipe, edits);
        placement_ = std::move(outcome);
        stage_ = std::move(trial);
        return true;
      }
      // If each helps and the whole does not, some harm their neighbours.
      const auto first_dropped = useless.empty() ? edits.begin() + std::ssize(edits) / 2 : useless.begin();
      for (const Edit& edit : std::span(first_dropped, edits.end())) {
        reasons_.try_emplace(edit.replaced.front()->node->name,
                             fmt::format("as {}, it would be no better", recipe.description));
      }
      edits.erase(first_dropped, edits.end());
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
  /// A node that is uncertain only because sizes are open has nothing to gain.
  std::vector<const Step*> candidates(const Recipe& recipe) const {
    std::set<size_t> in_doubt;
    for (const Finding& finding : placement_.findings) {
      if (finding.node && finding.status == Status::Uncertain && finding.supported_while.empty())
        in_doubt.insert(*finding.node);
    }
    std::vector<const Step*> steps;
    for (size_t i = 0; i < placement_.nodes.size(); ++i) {
      const Step* step = placement_.nodes[i].step;
      if (placement_.nodes[i].status < Status::Fallback && !in_doubt.contains(i)) continue;
      if (step == nullptr || step->site.owner != nullptr || step->output(0) == nullptr || step->input(0) == nullptr)
        continue;
      const bool has_one_output = std::ranges::count(step->outputs, nullptr) + 1 == std::ssize(step->outputs);
      if (has_one_output && std::ranges::any_of(recipe.ops, [&](std::string_view op) { return step->is(op); }))
        steps.push_back(step);
    }
    return steps;
  }

  std::vector<Edit> write_edits(const Recipe& recipe, const std::vector<const Step*>& steps, Draft& draft) {
    ConstantReader reader(*stage_.model);
    const std::vector<int> uses = count_uses(*stage_.model);
    std::vector<Edit> edits;
    for (const Step* step : steps) {
      try {
        Patch patch(*step, draft, reader, uses);
        recipe.write(patch);
        edits.push_back(std::move(patch).finish());
      } catch (const Skip& skip) {
        if (!skip.why.empty())
          reasons_[step->node->name] = fmt::format("it cannot become {}: {}", recipe.description, skip.why);
      } catch (const Unknown&) {
        reasons_[step->node->name] = "its sizes are too large to compute with";
      } catch (const std::out_of_range&) {
        reasons_[step->node->name] = "one of its tensors has too few dims or elements";
      }
    }
    return edits;
  }

  void list(const Recipe& recipe, const std::vector<Edit>& edits) {
    for (const Edit& edit : edits) {
      const Node& node = *edit.replaced.front()->node;
      reasons_.erase(node.name);
      shop_.changes.push_back(
          {std::string(recipe.id), node.name, fmt::format("{} became {}", node.op, recipe.description)});
    }
  }

  Stage& stage_;
  Placement& placement_;
  const FixOptions& options_;
  Workshop& shop_;
  std::map<std::string, std::string> reasons_;  // by node
};

}  // namespace

void improve(Stage& stage, Placement& placement, const FixOptions& options, Workshop& shop,
             std::vector<Skipped>& skipped) {
  Improver improver(stage, placement, options, shop);
  for (int round = 0; round < kMaxRounds; ++round) {
    if (std::ranges::count_if(recipes(), [&](const Recipe& recipe) { return improver.try_recipe(recipe); }) == 0) break;
  }
  skipped = improver.skipped();
}

}  // namespace onnxscope::rewrite
