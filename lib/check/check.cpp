#include "lib/check/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "lib/targets/file/target_file.hpp"
#include "lib/check/rules.hpp"
#include "lib/infer/summary.hpp"
#include "lib/profile/profile.hpp"
#include "lib/support/checked.hpp"
#include "lib/symbolic/printer.hpp"

namespace onnxscope {
namespace {

void reject_failing_node(const Failure& failure, RuntimeGraph& graph) {
  const Step* outermost = graph.analysis().main.steps[main_position(*failure.step, graph.analysis())];
  std::ranges::find(graph.ops(), outermost, &Op::source)->report(kCannotRun, Status::Rejected, failure.why);
}

void warn_of_output_sizes(RuntimeGraph& graph) {
  const auto depends_on_data = [](const Dim& dim) {
    return std::ranges::any_of(dim.symbols(), [](const Symbol* symbol) { return symbol->kind == SymbolKind::Data; });
  };
  for (const Tensor* output : graph.analysis().main.outputs) {
    const Value& value = output->value;
    if (!value.shape || std::ranges::none_of(*value.shape, depends_on_data)) continue;
    const std::optional<Dim> enough = size_limit(value).elements;
    graph.report(kOutputSize, Status::Supported,
                 fmt::format("{} is {}; {}", graph.analysis().path(*output), describe(value),
                             enough ? fmt::format("{} elements are always enough", *enough) : "it has no upper bound"));
  }
}

/// A call fares as the worst of its ops, and the parts of a fused op as that op.
void spread_statuses(RuntimeGraph& graph) {
  for (Op& op : graph.ops()) {
    if (op.is_call && op.status == Status::Supported && !op.is_blank()) op.status = Status::Folded;
  }
  for (const Op& op : graph.ops()) {
    for (Op* member : op.members) {
      if (op.status > Status::Supported) member->status = op.status;
    }
  }
  for (const Op& op : graph.ops() | std::views::reverse) {
    if (op.caller != nullptr) op.caller->status = std::max(op.caller->status, op.status);
  }
}

void list_nodes(RuntimeGraph& graph, Placement& placement) {
  placement.findings = std::move(graph.findings);
  placement.nodes.reserve(graph.ops().size());
  size_t findings = placement.findings.size() + graph.limits.size();
  for (const Op& op : graph.ops()) findings += op.findings.size();
  placement.findings.reserve(findings);
  std::map<const Rule*, std::string> conditions;
  for (Op& op : graph.ops()) {
    placement.nodes.push_back({.name = path(op),
                               .op = std::string(op.file_node->op),
                               .status = op.status,
                               .partition = op.partition,
                               .step = op.source});
    for (Finding& finding : op.findings) {
      finding.node = op.index;
      if (!finding.supported_while.empty()) {
        const auto [merged, is_new] = conditions.try_emplace(finding.rule);
        if (is_new) merged->second = graph.limits[finding.rule->id].second.text();
        finding.supported_while = merged->second;
      }
      placement.findings.push_back(std::move(finding));
    }
  }
  if (graph.analysis().failure)
    std::ranges::stable_partition(placement.findings,
                                  [](const Finding& finding) { return finding.rule == &kCannotRun; });
  for (const auto& [rule, limits] : graph.limits | std::views::values) {
    if (rule == nullptr || conditions.contains(rule)) continue;
    const std::string condition = limits.text();
    placement.findings.push_back({.rule = rule,
                                  .status = Status::Supported,
                                  .message = "supported while " + condition,
                                  .supported_while = condition});
  }
}

void share_macs(RuntimeGraph& graph, const CostRules& rules, Placement& placement) {
  std::unordered_map<const Step*, Figure> macs;
  for (auto& [step, figure] : macs_by_node(graph.analysis(), rules)) macs.emplace(step, std::move(figure));
  Figure total;
  std::map<Status, Count> by_status;
  for (const Op& op : graph.remaining()) {
    const auto found = macs.find(op.source);
    if (found == macs.end()) continue;
    total += found->second;
    by_status[op.status] += found->second.count;
  }
  const auto share = [&](const Count& part) {
    return part.is_zero() ? std::optional(0.0) : part.ratio_to(total.count);
  };
  const auto on_target = share(by_status[Status::Supported] + by_status[Status::Uncertain]);
  if (!total.complete) {
    placement.why_no_mac_share = "not all MACs can be counted";
  } else if (total.count.is_zero()) {
    placement.why_no_mac_share = "the model has no MACs";
  } else if (!on_target) {
    placement.why_no_mac_share = "the share of the MACs depends on the sizes";
  } else {
    const double supported = share(by_status[Status::Supported]).value_or(0);
    placement.macs = {.supported = supported, .uncertain = *on_target - supported};
  }
}

Crossings measure(const std::vector<const Tensor*>& tensors) {
  Crossings crossings{.tensors = tensors.size()};
  Count total;
  for (const Tensor* tensor : tensors) {
    const std::optional<Count> bytes = tensor->value.is_resolved() ? byte_size(tensor->value) : std::nullopt;
    if (!bytes) return crossings;
    total += *bytes;
  }
  crossings.bytes = total.number();
  if (!crossings.bytes) crossings.formula = to_string(total);
  return crossings;
}

}  // namespace

Placement check(const Analysis& analysis, const Target& target, const InferRules& infer_rules,
                const CostRules& cost_rules) {
  RuntimeGraph graph(analysis, infer_rules);
  const Runtime* runtime = target.runtime;
  if (runtime != nullptr) runtime->place(graph, target.options);
  if (target.file) apply_target_file(target, graph);
  if (runtime != nullptr && runtime->review != nullptr) runtime->review(graph, target.options);
  if (analysis.failure) reject_failing_node(*analysis.failure, graph);
  warn_of_output_sizes(graph);

  Placement placement{.target = target.name, .options = target.options, .description = target.description};
  placement.fallback_device = runtime != nullptr ? runtime->fallback_device : "";
  if (target.file && !target.file->fallback_device.empty()) placement.fallback_device = target.file->fallback_device;
  placement.partitions = find_partitions(graph, runtime != nullptr ? runtime->joins : nullptr).count;
  try {
    if (!placement.fallback_device.empty()) placement.crossings = measure(crossing_tensors(graph));
    share_macs(graph, cost_rules, placement);
  } catch (const Unknown&) {
    placement.why_no_mac_share = "the counts are too large";
  }
  spread_statuses(graph);
  list_nodes(graph, placement);
  return placement;
}

}  // namespace onnxscope
