#include "lib/rewrite/fixable.hpp"

#include <algorithm>
#include <unordered_map>

#include "lib/graph/fragment.hpp"
#include "lib/graph/signature.hpp"
#include "lib/infer/analyze.hpp"
#include "lib/rewrite/passes.hpp"
#include "lib/rewrite/patterns/rules.hpp"
#include "lib/support/error.hpp"

namespace onnxscope::rewrite {
namespace {

class Previewer {
 public:
  Previewer(const Analysis& analysis, const Placement& placement, const InferRules& rules, const Place& place)
      : graph_(analysis), rules_(rules), place_(place) {
    graph_.allow_name_clashes();
    const Node* first = analysis.model->graph.nodes.data();
    ops_.resize(analysis.main.steps.size());
    statuses_.resize(ops_.size());
    for (Op& op : graph_.ops()) {
      if (op.owner() == nullptr) ops_[op.file_node - first] = &op;
    }
    for (const NodePlacement& node : placement.nodes) {
      if (node.step != nullptr && node.step->site.owner == nullptr) statuses_[position_of(*node.step)] = node.status;
    }
  }

  bool is_fixable(const Step& step) {
    Op& op = *ops_[position_of(step)];
    return is_cleaned_away(graph_, op) ||
           std::ranges::any_of(rewrite_rules(), [&](const RewriteRule& rule) { return helps(rule, op); });
  }

 private:
  size_t position_of(const Step& step) const { return main_position(step, graph_.analysis()); }

  bool helps(const RewriteRule& rule, Op& root) {
    auto found = match(graph_, root, rule.roots);
    if (!found) return false;
    // Models repeat their layers, so most groups have been seen before.
    std::string key(rule.id);
    for (const Op* op : found->ops()) {
      key += static_cast<char>(statuses_[position_of(*op->step)]);
      append_form(key, graph_, *op);
    }
    const auto [answer, is_new] = answers_.try_emplace(std::move(key));
    if (is_new) answer->second = preview(rule, std::move(*found));
    return answer->second;
  }

  bool preview(const RewriteRule& rule, Match found) try {
    Rewrite rewrite(graph_, std::move(found), NewWeights::Skip);
    if (try_rule(rule, rewrite)) return false;
    std::vector<Op*> matched = rewrite.matched_ops();
    std::ranges::sort(matched, {}, &Op::index);
    PlacementScore before;
    for (const Op* op : matched) before.add(statuses_[position_of(*op->step)], op->node->op);
    // If the old nodes do better alone, the cause lies in their surroundings, and the rewrite does not remove it.
    return score_alone(rewrite.added_ops()) < before && score_alone(matched) >= before;
  } catch (const InputError&) {  // an attribute has the wrong type, which `fix` would report
    return false;
  }

  PlacementScore score_alone(const std::vector<Op*>& ops) const {
    const Model model = fragment_model(graph_, ops, KeptContents::AllConstants);
    return score_nodes(place_(analyze(model, rules_)));
  }

  EditableGraph graph_;
  const InferRules& rules_;
  const Place& place_;
  // By position in the main graph.
  std::vector<Op*> ops_;
  std::vector<Status> statuses_;
  std::unordered_map<std::string, bool> answers_;
};

}  // namespace

void mark_fixable(const Analysis& analysis, Placement& placement, const InferRules& rules, const Place& place) {
  const std::vector<size_t> candidates = nodes_to_rewrite(placement);
  if (candidates.empty() || analysis.failure) return;
  Previewer previewer(analysis, placement, rules, place);
  std::vector<bool> is_fixable(placement.nodes.size());
  for (const size_t position : candidates) is_fixable[position] = previewer.is_fixable(*placement.nodes[position].step);
  for (Finding& finding : placement.findings) {
    finding.is_fixable = finding.node && is_fixable[*finding.node] && finding.status > Status::Supported &&
                         finding.supported_while.empty();
  }
}

}  // namespace onnxscope::rewrite
