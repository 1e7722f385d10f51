// A profile for people: in a terminal, and in Markdown.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/report/profile/profile_parts.hpp"

namespace onnxscope {
namespace {

constexpr size_t kLabelWidth = 13;

std::vector<std::string> remarks_of(const ProfileReport& report) {
  std::vector<std::string> remarks = report.sweep.empty() ? report.remarks : std::vector<std::string>();
  std::vector<std::string> open;
  for (const InputSymbol& input : report.profile->analysis->input_symbols) {
    const bool swept = !report.sweep.empty() &&
                       std::ranges::count(report.sweep.front().sizes, input.symbol, &Bindings::value_type::first) > 0;
    const bool is_free = simplify(input.symbol->atom->expr).as_symbol() == input.symbol;
    if (!input.pinned && !swept && is_free) open.push_back(input.symbol->name + "=N");
  }
  if (has_formulas(*report.profile) && !open.empty()) {
    remarks.push_back(
        fmt::format("For numbers, add --dim {} or --shape. --json has long formulas in full.", fmt::join(open, ",")));
  }
  return remarks;
}

}  // namespace

std::string count_text(const Count& count, NumberFormat format, size_t longest) {
  if (const auto number = count.number()) return format(*number);
  const std::string formula = to_string(count);
  return formula.size() <= longest ? formula : "(long formula)";
}

std::string figure_text(const Figure& figure, NumberFormat format, size_t longest) {
  if (!figure.complete)
    return figure.count.is_zero() ? "?" : "at least " + count_text(figure.count.smallest(), format, longest);
  if (!figure.count.depends_on(SymbolKind::Data)) return count_text(figure.count, format, longest);
  const std::string least = count_text(figure.count.smallest(), format, longest);
  const auto most = figure.count.largest();
  return most ? fmt::format("{} to {}", least, count_text(*most, format, longest)) : "at least " + least;
}

bool has_formulas(const Profile& profile) {
  const Costs& total = profile.total;
  return (total.macs.count + total.other_ops.count + total.bytes_written.count)
      .smallest()
      .depends_on(SymbolKind::Input);
}

std::string profile_text(const ProfileReport& report, const Style& style) {
  std::string text = main_table(report).to_text(style) + '\n';
  for (const auto& [label, fact, tone] : facts_of(report)) {
    text += style.paint(Tone::Strong, fmt::format("{:{}}", label, kLabelWidth)) + style.paint(tone, fact) + '\n';
  }
  const std::vector<std::string> remarks = remarks_of(report);
  if (!remarks.empty()) text += '\n';
  for (const std::string& remark : remarks) text += style.paint(Tone::Faint, remark) + '\n';
  return text;
}

std::string profile_markdown(const ProfileReport& report) {
  std::string text = main_table(report).to_markdown() + '\n';
  for (const Fact& fact : facts_of(report)) {
    text += fact.label.empty() ? "  - " : fmt::format("- **{}:** ", fact.label);
    text += markdown_text(printable(fact.text)) + '\n';
  }
  for (const std::string& remark : remarks_of(report)) text += '\n' + markdown_text(printable(remark)) + '\n';
  return text;
}

}  // namespace onnxscope
