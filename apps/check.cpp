#include "lib/check/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "apps/commands.hpp"
#include "apps/each_model.hpp"
#include "inference_rules/rules.hpp"
#include "lib/rewrite/fixable.hpp"
#include "lib/support/error.hpp"
#include "lib/targets/targets.hpp"
#include "profilers/rules.hpp"

namespace onnxscope {
namespace {

std::optional<Baseline> open_baseline(const CheckCommand& command) {
  if (command.baseline.empty()) return std::nullopt;
  const auto resolved = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (!command.output.empty() && resolved(command.output) == resolved(command.baseline)) {
    throw InputError(fmt::format("-o {} would overwrite the baseline; choose another name", command.output));
  }
  if (std::filesystem::exists(command.baseline)) return Baseline::read(command.baseline);
  if (command.update_baseline) return Baseline(command.baseline);
  throw InputError(fmt::format("there is no baseline {}; --update-baseline writes one", command.baseline));
}

void apply_baseline(Baseline& baseline, std::span<CheckResult> results, const CheckCommand& command, Console& console) {
  if (command.update_baseline) {
    baseline.update(results);
    baseline.write();
    console.note(fmt::format("wrote {}", command.baseline));
  }
  if (const size_t gone = baseline.excuse(results); gone > 0) {
    console.note(fmt::format("the baseline lists {} that no longer {}; --update-baseline drops {}",
                             counted(gone, "finding"), gone == 1 ? "occurs" : "occur", gone == 1 ? "it" : "them"));
  }
}

std::string report(CheckResults results, const CheckCommand& command, bool as_list, const Style& style) {
  const Gate& gate = command.gate;
  switch (command.json ? CheckFormat::Json : command.format) {
    case CheckFormat::Json: return check_json(results, gate, as_list);
    case CheckFormat::Sarif: return check_sarif(results, gate, ONNXSCOPE_VERSION);
    case CheckFormat::Junit: return check_junit(results, gate);
    case CheckFormat::Github: return check_github(results, gate);
    case CheckFormat::Markdown: return check_markdown(results, gate, command.all);
    default: return check_text(results, gate, style, command.all);
  }
}

bool passes(const CheckResult& result, const Gate& gate, Console& console) {
  const Placement& placement = result.placement;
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

Placement place_on(const Target& target, const Analysis& analysis, const Gate& gate) {
  const auto place = [&](const Analysis& model) { return check(model, target, inference_rules(), cost_rules()); };
  Placement placement = place(analysis);
  rewrite::mark_fixable(analysis, placement, inference_rules(), place);
  gate.apply_limits(placement);
  return placement;
}

ExitCode run(const CheckCommand& command, Console& console) {
  const std::vector<Target> targets = find_targets(command.target, command.target_options);
  std::optional<Baseline> baseline = open_baseline(command);
  std::vector<CheckResult> results(command.models.size() * targets.size());
  const bool all_read =
      for_each_model(command.models, command.shapes, console, [&](size_t i, const AnalyzedModel& opened) {
        refuse_to_overwrite(*opened.model, command.output);
        for (size_t j = 0; j < targets.size(); ++j) {
          results[i * targets.size() + j] = {command.models[i], place_on(targets[j], opened.analysis, command.gate)};
        }
      });
  // If a model is missing, a saved report or baseline could be mistaken for a complete one.
  if (!all_read && (!command.output.empty() || command.update_baseline)) return kBadInput;
  const bool as_list = results.size() > 1;
  std::erase_if(results, [](const CheckResult& result) { return result.model.empty(); });
  if (baseline) apply_baseline(*baseline, results, command, console);

  console.write(report(results, command, as_list, console.style(command.output)), command.output);
  const auto passed =
      std::ranges::count_if(results, [&](const CheckResult& result) { return passes(result, command.gate, console); });
  if (!all_read) return kBadInput;
  return passed == std::ssize(results) ? kSuccess : kGateFailed;
}

}  // namespace onnxscope
