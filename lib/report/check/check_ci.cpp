// The forms that CI systems show: JUnit XML, GitHub's annotations and Markdown. Each has one entry for each cause.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "lib/report/check/check_parts.hpp"

namespace onnxscope {
namespace {

constexpr size_t kNodesPerAnnotation = 10;
// GitHub Actions shows this many errors for a step, and as many warnings and notices.
constexpr size_t kMaxAnnotations = 10;

/// GitLab drops a case whose name an earlier one has.
class CaseNames {
 public:
  explicit CaseNames(CheckResults results) : results_(results) {}

  /// The attributes of the element.
  std::string next(const CheckResult& result, std::string_view subject) {
    std::string name = xml_text(fmt::format("{}: {}", target_label(result, results_), subject));
    if (const size_t number = ++uses_[{result.model, name}]; number > 1) name += fmt::format(" #{}", number);
    return fmt::format(R"(classname="{}" name="{}")", xml_text(result.model), name);
  }

 private:
  CheckResults results_;
  std::map<std::pair<std::string, std::string>, size_t> uses_;
};

std::vector<std::string> details(const Placement& placement, const FindingGroup& group, size_t most) {
  std::vector<std::string> lines = finding_lines(placement, group, most);
  lines.push_back("Remedy: " + remedy_of(group, placement));
  return lines;
}

std::string junit_case(const CheckResult& result, const FindingGroup& group, CaseNames& names) {
  const Gate& gate = result.gate;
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
  const std::string subject = fmt::format("{} ({}{})", group.rule().id, to_string(group.first().status),
                                          group.first().is_known ? ", in the baseline" : "");
  return fmt::format("    <testcase {}>{}</testcase>\n", names.next(result, subject), body);
}

std::string junit_suite(const CheckResult& result, CaseNames& names) {
  const Gate& gate = result.gate;
  const std::vector<FindingGroup> groups = by_cause(result.placement);
  size_t failures = 0;
  size_t skipped = 0;
  std::string cases;
  for (const FindingGroup& group : groups) {
    const bool passes = gate.passes(group.first());
    failures += passes ? 0 : 1;
    skipped += passes && gate.verdict(group.first()) == Verdict::Uncertain ? 1 : 0;
    cases += junit_case(result, group, names);
  }
  if (groups.empty()) cases = fmt::format("    <testcase {}/>\n", names.next(result, "no findings"));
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

struct Annotation {
  const CheckResult* result = nullptr;
  FindingGroup group;

  std::string title() const {
    return fmt::format("{} ({} on {})", group.rule().title, group.rule().id, result->placement.target);
  }
};

std::string annotation_line(std::string_view level, const Annotation& annotation) {
  const Placement& placement = annotation.result->placement;
  const std::string file = std::filesystem::path(annotation.result->model).generic_string();
  std::string line =
      fmt::format("::{} file={},title={}::{}", level, github_text(file, "%:,"), github_text(annotation.title(), "%:,"),
                  github_text(consequence(placement, annotation.group), "%"));
  for (const std::string& detail : details(placement, annotation.group, kNodesPerAnnotation))
    line += "%0A" + github_text(detail, "%");
  return line + '\n';
}

/// Those that would not be shown share the last one.
std::string annotation_lines(std::string_view level, std::span<const Annotation> annotations) {
  const size_t apart = annotations.size() <= kMaxAnnotations ? annotations.size() : kMaxAnnotations - 1;
  std::string text;
  for (const Annotation& annotation : annotations.first(apart)) text += annotation_line(level, annotation);
  if (apart == annotations.size()) return text;
  std::vector<std::string> rest;
  for (const Annotation& annotation : annotations.subspan(apart)) {
    rest.push_back(github_text(annotation.result->model + ": " + annotation.title(), "%"));
  }
  return text + fmt::format("::{} title={} more causes::{}\n", level, rest.size(), fmt::join(rest, "%0A"));
}

std::string markdown_result(const CheckResult& result, bool all) {
  const Placement& placement = result.placement;
  const Gate& gate = result.gate;
  std::string text = fmt::format("### {}: {}\n", verdict_label(result.verdict()), markdown_text(placement.description));
  if (result.is_about_target)
    text += fmt::format("\n{} {}\n", count_line(placement), markdown_text(share_line(placement)));
  if (!result.remarks.empty()) text += '\n';
  for (const std::string& remark : result.remarks) text += fmt::format("- {}\n", markdown_text(remark));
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

std::string check_junit(CheckResults results) {
  std::string suites;
  CaseNames names(results);
  for (const CheckResult& result : results) suites += junit_suite(result, names);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"onnxscope check\">\n{}</testsuites>\n", suites);
}

std::string check_github(CheckResults results) {
  std::map<std::string_view, std::vector<Annotation>> by_severity;
  std::string verdicts;
  for (const CheckResult& result : results) {
    for (FindingGroup& group : by_cause(result.placement)) {
      const Finding& first = group.first();
      if (!first.is_known) by_severity[result.gate.severity(first)].push_back({&result, std::move(group)});
    }
    // The runner also reads "##[command]" anywhere in a plain line.
    verdicts += fmt::format("{}  {}\n", verdict_label(result.verdict()),
                            github_text(result.model + ": " + result.placement.description, "#"));
  }
  return annotation_lines("error", by_severity["error"]) + annotation_lines("warning", by_severity["warning"]) +
         annotation_lines("notice", by_severity["note"]) + verdicts;
}

std::string check_markdown(CheckResults results, bool all) {
  std::vector<std::string> sections;
  for (const CheckResults model : by_model(results)) {
    sections.push_back(fmt::format("## {}\n", markdown_text(model.front().model)));
    if (const CheckResults targets = about_targets(model); targets.size() > 1) {
      sections.push_back(verdict_matrix(targets).to_markdown());
      if (const Table operators = operator_matrix(targets); !operators.empty())
        sections.push_back(operators.to_markdown());
    }
    for (const CheckResult& result : model) sections.push_back(markdown_result(result, all));
  }
  return fmt::format("{}", fmt::join(sections, "\n"));
}

}  // namespace onnxscope
