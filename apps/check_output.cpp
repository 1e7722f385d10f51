#include "apps/check_output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/check/rules.hpp"
#include "lib/model/io/missing_weights.hpp"
#include "lib/support/error.hpp"

namespace onnxscope {
namespace {

std::string report(CheckResults results, const ReportOptions& options, bool as_list, const Style& style) {
  switch (options.format) {
    case CheckFormat::PlainJson: return check_json(results, as_list);
    case CheckFormat::Sarif: return check_sarif(results, ONNXSCOPE_VERSION);
    case CheckFormat::Junit: return check_junit(results);
    case CheckFormat::Github: return check_github(results);
    case CheckFormat::Markdown: return check_markdown(results, options.all);
    default: return check_text(results, style, options.all);
  }
}

bool passes(const CheckResult& result, Console& console) {
  const Placement& placement = result.placement;
  const Gate& gate = result.gate;
  Gate lenient = gate;
  lenient.allow_fallback = true;
  if (gate.passes(placement) && gate.verdict(placement) == Verdict::Uncertain) {
    console.warning(fmt::format("{}: the verdict on {} is uncertain, which passes without --strict", result.model,
                                placement.target));
  } else if ((gate.min_on_target || gate.max_partitions) && !gate.passes(placement) && lenient.passes(placement)) {
    console.note(fmt::format("{} is within your limits on {}; with --allow-fallback, it would pass", result.model,
                             placement.target));
  }
  return gate.passes(placement);
}

}  // namespace

Baseline open_baseline(const std::string& path, const ReportOptions& options) {
  const auto resolved = [](const std::string& file) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(file));
  };
  if (!options.output.empty() && resolved(options.output) == resolved(path)) {
    throw InputError(fmt::format("-o {} would overwrite the baseline; choose another name", options.output));
  }
  if (std::filesystem::exists(path)) return Baseline::read(path);
  if (options.update_baseline) return Baseline(path);
  throw InputError(fmt::format("there is no baseline {}; --update-baseline writes one", path));
}

void apply_baseline(Baseline& baseline, std::span<CheckResult> results, const ReportOptions& options,
                    Console& console) {
  if (options.update_baseline) {
    baseline.update(results);
    baseline.write();
    console.note(fmt::format("wrote {}", baseline.path().string()));
  }
  if (const size_t gone = baseline.excuse(results); gone > 0) {
    console.note(fmt::format("the baseline lists {} that no longer {}; --update-baseline drops {}",
                             counted(gone, "finding"), gone == 1 ? "occurs" : "occur", gone == 1 ? "it" : "them"));
  }
}

bool report_results(CheckResults results, const ReportOptions& options, bool as_list, Console& console) {
  console.write(report(results, options, as_list, console.style(options.output)), options.output);
  const auto passed =
      std::ranges::count_if(results, [&](const CheckResult& result) { return passes(result, console); });
  return passed == std::ssize(results);
}

std::vector<Finding> weight_findings(const Model& model) {
  std::vector<Finding> findings;
  for (std::string& fault : missing_weights(model)) {
    findings.push_back({.rule = &kRequireWeights, .status = Status::Rejected, .message = std::move(fault)});
  }
  return findings;
}

}  // namespace onnxscope
