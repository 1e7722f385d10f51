#include "lib/report/fix/fix_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/report/check/check_json.hpp"
#include "lib/report/check/check_parts.hpp"
#include "lib/report/profile/profile_parts.hpp"

namespace onnxscope {
namespace {

constexpr size_t kMaxFormulaLength = 100;
constexpr size_t kMaxListed = 3;

/// Subjects that share a text, in the order in which each text first occurs.
using Groups = std::vector<std::pair<std::string, std::vector<std::string>>>;

void add(Groups& groups, const std::string& text, const std::string& subject) {
  auto group = std::ranges::find(groups, text, &Groups::value_type::first);
  if (group == groups.end()) group = groups.emplace(group, text, std::vector<std::string>());
  group->second.push_back(subject);
}

std::string groups_text(std::string_view title, const Groups& groups, const Style& style, bool all) {
  if (groups.empty()) return {};
  std::string text = style.paint(Tone::Strong, title) + '\n';
  for (const auto& [what, subjects] : groups) {
    const size_t shown = all ? subjects.size() : std::min(subjects.size(), kMaxListed);
    const std::string more = shown < subjects.size() ? fmt::format(" and {} more", subjects.size() - shown) : "";
    const std::string line = fmt::format("{}{}: {}", fmt::join(std::span(subjects).first(shown), ", "), more, what);
    text += "  " + wrapped(printable(line), 4, style.prose_width()) + '\n';
  }
  return text + '\n';
}

Table comparison(const FixReport& report) {
  const rewrite::Fixed& fixed = *report.fixed;
  Table table({{""}, {"before", true}, {"after", true}});
  table.add({"nodes", with_separators(fixed.before.model->graph.nodes.size()),
             with_separators(fixed.after->model->graph.nodes.size())});
  const auto macs = [](const Figure& figure) { return figure_text(figure, with_separators, kMaxFormulaLength); };
  const bool is_same = to_string(report.macs_before.count) == to_string(report.macs_after.count);
  table.add({"MACs", macs(report.macs_before), is_same ? "the same" : macs(report.macs_after)});
  if (!fixed.placement_after) return table;
  const auto add = [&](const char* label, const auto& cell) {
    table.add({label, cell(*fixed.placement_before), cell(*fixed.placement_after)});
  };
  add("nodes on the target", [](const Placement& placement) { return share_text(placement.node_share()); });
  add("MACs on the target", mac_share_text);
  add("partitions", [](const Placement& placement) { return with_separators(placement.partitions); });
  add("verdict",
      [&](const Placement& placement) { return std::string(verdict_label(report.gate.verdict(placement))); });
  return table;
}

Json side_json(const rewrite::Snapshot& snapshot, const Figure& macs, const std::optional<Placement>& placement,
               const Gate& gate) {
  Json side = {{"nodes", snapshot.model->graph.nodes.size()}, {"macs", macs.complete ? to_json(macs.count) : Json()}};
  if (placement) side.update(summary_json(*placement, gate));
  return side;
}

}  // namespace

std::string fix_text(const FixReport& report, const Style& style, bool all) {
  const rewrite::Fixed& fixed = *report.fixed;
  Groups changes;
  for (const rewrite::Change& change : fixed.changes) add(changes, change.description, change.subject);
  Groups skipped;
  for (const rewrite::Skipped& skip : fixed.skipped) add(skipped, skip.why, skip.node);

  std::string text =
      printable(fmt::format("Wrote {}, with {}.", report.output, counted(fixed.changes.size(), "change"))) + "\n\n";
  text += groups_text("Changes", changes, style, all) + comparison(report).to_text(style, 2);
  if (!fixed.conditions.empty() && !fixed.changes.empty()) {
    text += '\n' +
            wrapped(printable(fmt::format("The results are the same while {}.", fmt::join(fixed.conditions, ", "))), 0,
                    style.prose_width()) +
            '\n';
  }
  if (!fixed.placement_after) return text;
  const CheckResult remaining = {report.output, *fixed.placement_after};
  text +=
      '\n' + groups_text("Not rewritten", skipped, style, all) + check_text({&remaining, 1}, report.gate, style, all);
  return text + "Rewrites meet the published rules; they were not tried on a device.\n";
}

std::string fix_json(const FixReport& report) {
  const rewrite::Fixed& fixed = *report.fixed;
  Json changes = Json::array();
  for (const auto& [id, subject, description] : fixed.changes)
    changes.push_back({{"id", id}, {"subject", subject}, {"description", description}});
  Json skipped = Json::array();
  for (const auto& [node, why] : fixed.skipped) skipped.push_back({{"node", node}, {"why", why}});
  return to_text(
      {{"schema", kJsonSchema},
       {"model", report.model},
       {"output", report.output},
       {"before", side_json(fixed.before, report.macs_before, fixed.placement_before, report.gate)},
       {"after", side_json(*fixed.after, report.macs_after, fixed.placement_after, report.gate)},
       {"conditions", fixed.conditions},
       {"changes", std::move(changes)},
       {"skipped", std::move(skipped)},
       {"findings", fixed.placement_after ? findings_json(*fixed.placement_after, report.gate) : Json::array()}});
}

}  // namespace onnxscope
