// The forms that CI systems show: JUnit XML, GitHub's annotations and Markdown. Each has one entry for each cause.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lib/report/check/check_parts.hpp"

namespace onnxscope {
namespace {

constexpr size_t kNodesPerAnnotation = 10;

std::vector<std::string> details(const Placement& placement, const FindingGroup& group, size_t most) {
  std::vector<std::string> lines = finding_lines(placement, group, most);
  lines.push_back("Remedy: " + remedy_of(group, placement));
  return lines;
}

std::string junit_case(const CheckResult& result, const FindingGroup& group, const Gate& gate) {
  std::string text;
  for (const std::string& line : details(result.placement, group, SIZE_MAX)) text += xml_text(line) + '\n';
  const std::string summary = xml_text(fmt::format("{}: {}", group.rule().title, consequence(result.placement, group)));
  std::string body = fmt::format("<system-out>{}\n{}</system-out>", summary, text);
  if (!gate.passes(group.first())) {
    body =
        fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", to_string(group.first().status), summary, text);
  } else if (gate.verdict(group.first()) == Verdict::Uncertain) {
    body = fmt::format(R"(<skipped message="{}"/>{})", summary, body);
  }
  return fmt::format("    <testcase classname=\"{}\" name=\"{}: {} ({}{})\">{}</testcase>\n", xml_text(result.model),
                     xml_text(result.placement.target), group.rule().id, to_string(group.first().status),
                     group.first().is_known ? ", in the baseline" : "", body);
}

std::string junit_suite(const CheckResult& result, const Gate& gate) {
  const std::vector<FindingGroup> groups = by_cause(result.placement);
  size_t failures = 0;
  size_t skipped = 0;
  std::string cases;
  for (const FindingGroup& group : groups) {
    const bool passes = gate.passes(group.first());
    failures += passes ? 0 : 1;
    skipped += passes && gate.verdict(group.first()) == Verdict::Uncertain ? 1 : 0;
    cases += junit_case(result, group, gate);
  }
  if (groups.empty()) {
    cases = fmt::format("    <testcase classname=\"{}\" name=\"{}: no findings\"/>\n", xml_text(result.model),
                        xml_text(result.placement.target));
  }
  return fmt::format(
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n{}  </testsuite>\n",
      xml_text(result.model + ": " + result.placement.description), std::max<size_t>(groups.size(), 1), failures,
      skipped, cases);
}

/// For a workflow command: `special` are the characters that would end the text.
std::string github_text(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : printable(text)) {
    escaped += special.find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return escaped;
}

std::string markdown_result(const Placement& placement, const Gate& gate, bool all) {
  std::string text =
      fmt::format("### {}: {}\n\n{} {}\n", verdict_label(gate.verdict(placement)), markdown_text(placement.description),
                  count_line(placement), markdown_text(share_line(placement)));
  for (const FindingGroup& group : by_cause(placement)) {
    if (group.first().is_known && !all) continue;
    text += fmt::format("\n**{}: {}** (`{}`): {}\n\n", gate.severity(group.first()), markdown_text(group.rule().title),
                        group.rule().id, markdown_text(consequence(placement, group)));
    for (const std::string& line : finding_lines(placement, group, all ? SIZE_MAX : kNodesPerAnnotation)) {
      text += fmt::format("- {}\n", markdown_text(line));
    }
    text += fmt::format("\nRemedy: {}\n", remedy_of(group, placement));
  }
  return text;
}

}  // namespace

std::string check_junit(CheckResults results, const Gate& gate) {
  std::string suites;
  for (const CheckResult& result : results) suites += junit_suite(result, gate);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"onnxscope check\">\n{}</testsuites>\n", suites);
}

std::string check_github(CheckResults results, const Gate& gate) {
  std::string text;
  for (const auto& [model, placement] : results) {
    for (const FindingGroup& group : by_cause(placement)) {
      if (group.first().is_known) continue;
      const std::string_view severity = gate.severity(group.first());
      const std::string title = fmt::format("{} ({} on {})", group.rule().title, group.rule().id, placement.target);
      text += fmt::format("::{} file={},title={}::{}", severity == "note" ? "notice" : severity,
                          github_text(std::filesystem::path(model).generic_string(), "%:,"), github_text(title, "%:,"),
                          github_text(consequence(placement, group), "%"));
      for (const std::string& line : details(placement, group, kNodesPerAnnotation))
        text += "%0A" + github_text(line, "%");
      text += '\n';
    }
    // The runner also reads "##[command]" anywhere in a plain line.
    text += fmt::format("{}  {}\n", verdict_label(gate.verdict(placement)),
                        github_text(model + ": " + placement.description, "#"));
  }
  return text;
}

std::string check_markdown(CheckResults results, const Gate& gate, bool all) {
  std::vector<std::string> sections;
  for (const CheckResults model : by_model(results)) {
    sections.push_back(fmt::format("## {}\n", markdown_text(model.front().model)));
    if (model.size() > 1) {
      sections.push_back(verdict_matrix(model, gate).to_markdown());
      if (const Table operators = operator_matrix(model); !operators.empty())
        sections.push_back(operators.to_markdown());
    }
    for (const CheckResult& result : model) sections.push_back(markdown_result(result.placement, gate, all));
  }
  return fmt::format("{}", fmt::join(sections, "\n"));
}

}  // namespace onnxscope
