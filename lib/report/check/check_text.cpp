#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/report/check/check_parts.hpp"

namespace onnxscope {
namespace {

constexpr size_t kNodesPerCause = 3;

class TextReport {
 public:
  TextReport(const Gate& gate, const Style& style, bool all) : gate_(gate), style_(style), all_(all) {}

  std::string model_text(CheckResults results) const {
    const CheckResults targets = about_targets(results);
    std::vector<std::string> sections;
    if (!targets.empty()) sections.push_back(targets_text(targets));
    for (const CheckResult& result : results.subspan(targets.size())) sections.push_back(result_text(result, true));
    return fmt::format("{}", fmt::join(sections, "\n"));
  }

 private:
  std::string targets_text(CheckResults results) const {
    if (results.size() == 1) return result_text(results.front(), true);
    std::string text =
        style_.paint(Tone::Strong, results.front().model) + "\n\n" + verdict_matrix(results).to_text(style_);
    if (const Table operators = operator_matrix(results); !operators.empty()) text += '\n' + operators.to_text(style_);
    for (const CheckResult& result : results) {
      if (all_ || result.verdict() != Verdict::Pass) text += '\n' + result_text(result, all_);
    }
    return text;
  }

  std::string result_text(const CheckResult& result, bool with_notes) const {
    const Placement& placement = result.placement;
    const Verdict verdict = gate_.verdict(placement);
    std::string text = fmt::format("{}  {}: {}\n\n", style_.paint(tone_of(verdict), verdict_label(verdict)),
                                   printable(result.model), printable(placement.description));
    size_t known = 0;
    for (const FindingGroup& group : by_cause(placement)) {
      if (group.first().is_known && !all_) {
        known += group.findings.size();
      } else if (with_notes || gate_.severity(group.first()) != "note") {
        text += group_text(placement, group);
      }
    }
    if (known > 0) text += fmt::format("In the baseline: {}; --all lists them.\n", counted(known, "finding"));
    for (const std::string& remark : result.remarks) text += "  " + printable(remark) + '\n';
    if (!result.is_about_target) return text.ends_with("\n\n") ? text.substr(0, text.size() - 1) : text;
    text += count_line(placement) + '\n';
    text += wrapped(printable(share_line(placement)), 0, style_.prose_width()) + '\n';
    text += crossings_text(placement);
    if (!placement.build_command.empty()) text += "To build it: " + printable(placement.build_command) + '\n';
    return text;
  }

  /// The largest come first.
  std::string crossings_text(const Placement& placement) const {
    std::vector<CrossingTensor> tensors = placement.crossings.tensors;
    std::ranges::stable_sort(tensors, std::greater(), &CrossingTensor::bytes);
    const size_t shown = shown_count(tensors.size());
    std::string text;
    for (const CrossingTensor& tensor : std::span(tensors).first(shown)) {
      const std::string size = tensor.bytes ? ", " + as_bytes(*tensor.bytes) : "";
      text += printable(fmt::format("  {} the {}: {}, {}{}", tensor.leaves_target ? "to" : "from",
                                    placement.fallback_device, tensor.name, tensor.type, size));
      text += '\n';
    }
    return text + rest_text(tensors.size() - shown);
  }

  size_t shown_count(size_t count) const { return all_ || count <= kNodesPerCause + 1 ? count : kNodesPerCause; }

  std::string rest_text(size_t hidden) const {
    if (hidden == 0) return {};
    return "  " + style_.paint(Tone::Faint, fmt::format("... and {} more; --all lists them", hidden)) + '\n';
  }

  std::string group_text(const Placement& placement, const FindingGroup& group) const {
    const Rule& rule = group.rule();
    const std::string_view severity = gate_.severity(group.first());
    Tone tone = severity == "error" ? Tone::Bad : Tone::Warning;
    if (severity == "note") tone = Tone::Strong;
    std::string text = fmt::format("{} {}\n", style_.paint(tone, fmt::format("{}:", severity)),
                                   style_.paint(Tone::Strong, rule.title));
    const std::string facts = fmt::format("{} [{}, evidence: {}{}]", consequence(placement, group), rule.id,
                                          to_string(rule.evidence), group.first().is_known ? ", in the baseline" : "");
    text += "  " + style_.paint(Tone::Faint, facts) + '\n' + nodes_text(placement, group);
    if (!group.first().log.empty()) text += labelled(Tone::Faint, "  the runtime says: ", group.first().log);
    return text + labelled(Tone::Good, "  remedy: ", remedy_of(group, placement)) + '\n';
  }

  std::string nodes_text(const Placement& placement, const FindingGroup& group) const {
    if (!group.first().supported_while.empty() && !all_)
      return labelled(Tone::Plain, "    ", "supported while " + group.first().supported_while);
    const size_t count = group.findings.size();
    const size_t shown = shown_count(count);
    std::string text;
    for (const Finding* finding : std::span(group.findings).first(shown)) {
      if (finding->node) text += "  " + printable(node_label(placement, *finding)) + '\n';
      text +=
          finding->node ? "    " + printable(finding->message) + '\n' : labelled(Tone::Plain, "    ", finding->message);
    }
    return text + rest_text(count - shown);
  }

  std::string labelled(Tone tone, std::string_view label, std::string_view prose) const {
    return style_.paint(tone, label) + wrapped(printable(prose), label.size(), style_.prose_width()) + '\n';
  }

  const Gate& gate_;
  const Style& style_;
  bool all_;
};

}  // namespace

std::string check_text(CheckResults results, const Style& style, bool all) {
  std::string text;
  for (const CheckResults model : by_model(results)) {
    if (!text.empty()) text += '\n';
    text += TextReport(model.front().gate, style, all).model_text(model);
  }
  return text;
}

}  // namespace onnxscope
