#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/report/check_report.hpp"
#include "lib/symbolic/printer.hpp"

namespace onnxscope {
namespace {

constexpr size_t kNodesPerCause = 3;

using Group = std::vector<const Finding*>;

/// The worst first; within a status, in the order of the model.
std::vector<Group> by_cause(const Placement& placement) {
  std::vector<Group> groups;
  for (const Finding& finding : placement.findings) {
    const auto same = std::ranges::find_if(groups, [&](const Group& group) {
      const Finding& first = *group.front();
      return first.rule == finding.rule && first.status == finding.status &&
             first.supported_while.has_value() == finding.supported_while.has_value();
    });
    (same == groups.end() ? groups.emplace_back() : *same).push_back(&finding);
  }
  std::ranges::stable_sort(groups, std::greater(), [](const Group& group) { return group.front()->status; });
  return groups;
}

std::string consequence(const Placement& placement, const Group& group) {
  const Finding& first = *group.front();
  std::string subject = first.step == nullptr ? "the model" : counted(group.size(), "node");
  const bool one = group.size() == 1;
  if (first.status == Status::Rejected) return fmt::format("{} {} rejected", subject, one ? "is" : "are");
  if (first.supported_while) return fmt::format("{} {} on the sizes", subject, one ? "depends" : "depend");
  if (first.status == Status::Uncertain) return fmt::format("{} {} uncertain", subject, one ? "is" : "are");
  if (first.status != Status::Fallback) return subject;
  return fmt::format("{} {} back to the {}", subject, one ? "falls" : "fall", placement.fallback_device);
}

std::string nodes_text(const Group& group, const Style& style, bool all) {
  std::string text;
  const size_t shown = all || group.size() <= kNodesPerCause + 1 ? group.size() : kNodesPerCause;
  for (const Finding* finding : std::span(group).first(shown)) {
    if (finding->step != nullptr)
      text += printable(fmt::format("  {} ({})", path(*finding->step), finding->step->node->op)) + '\n';
    text += "    " + printable(finding->message) + '\n';
  }
  if (shown == group.size()) return text;
  return text + "  " +
         style.paint(Tone::Faint, fmt::format("... and {} more; --all lists them", group.size() - shown)) + '\n';
}

/// One condition for all the nodes.
std::string condition_text(const Group& group) {
  Condition all;
  for (const Finding* finding : group) all = tightest(all, finding->supported_while.value_or(true));
  return fmt::format("    supported while {}\n", all);
}

std::string group_text(const Placement& placement, const Group& group, const Gate& gate, const Style& style, bool all) {
  const Rule& rule = *group.front()->rule;
  const std::string_view severity = gate.severity(*group.front());
  Tone tone = severity == "error" ? Tone::Bad : Tone::Warning;
  if (severity == "note") tone = Tone::Strong;
  std::string text =
      fmt::format("{} {}\n", style.paint(tone, fmt::format("{}:", severity)), style.paint(Tone::Strong, rule.title));
  const std::string facts =
      fmt::format("{} [{}, evidence: {}]", consequence(placement, group), rule.id, to_string(rule.evidence));
  text += "  " + style.paint(Tone::Faint, facts) + '\n';

  text += group.front()->supported_while && !all ? condition_text(group) : nodes_text(group, style, all);
  constexpr std::string_view kRemedy = "  remedy: ";
  return text + style.paint(Tone::Good, kRemedy) + wrapped(rule.remedy, kRemedy.size(), style.prose_width()) + "\n\n";
}

std::string closing_line(const Placement& placement) {
  std::vector<std::string> parts;
  for (const Status status :
       {Status::Supported, Status::Folded, Status::Host, Status::Uncertain, Status::Fallback, Status::Rejected}) {
    const size_t count = placement.count(status);
    if (count > 0) parts.push_back(fmt::format("{} {}", with_separators(count), to_string(status)));
  }
  if (parts.empty()) return "The model has no nodes.\n";
  return fmt::format("{}: {}; {} on the target.\n", counted(placement.nodes.size(), "node"), fmt::join(parts, ", "),
                     counted(placement.partitions, "subgraph"));
}

}  // namespace

std::string check_text(const std::string& model, const Placement& placement, const Gate& gate, const Style& style,
                       bool all) {
  const Verdict verdict = gate.verdict(placement);
  std::string label = style.paint(Tone::Warning, "UNCERTAIN");
  if (verdict != Verdict::Uncertain)
    label = verdict == Verdict::Pass ? style.paint(Tone::Good, "PASS") : style.paint(Tone::Bad, "FAIL");
  std::string text = fmt::format("{}  {}: {}\n\n", label, printable(model), placement.description);
  for (const Group& group : by_cause(placement)) text += group_text(placement, group, gate, style, all);
  return text + closing_line(placement);
}

}  // namespace onnxscope
