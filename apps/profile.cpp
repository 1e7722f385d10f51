#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "apps/analyzed_model.hpp"
#include "apps/commands.hpp"
#include "inference_rules/rules.hpp"
#include "lib/profile/roofline.hpp"
#include "lib/profile/sparsity.hpp"
#include "lib/profile/traced_constants.hpp"
#include "lib/report/profile/profile_report.hpp"
#include "lib/support/error.hpp"
#include "profilers/rules.hpp"

namespace onnxscope {
namespace {

constexpr size_t kMaxRowsListed = 160;
constexpr size_t kCostliestRows = 30;

std::optional<Wide> budget(std::string_view option, const std::string& text) {
  if (text.empty()) return std::nullopt;
  try {
    return parse_quantity(text, option.ends_with("memory"));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", option, error.what()));
  }
}

void check_excluded_ops(const Analysis& analysis, const std::vector<std::string>& excluded, Console& console) {
  if (excluded.empty()) return;
  std::vector<std::string> present;
  for_each_step(analysis.main, [&](const Step& step) {
    if (std::ranges::find(present, step.node->op) == present.end()) present.emplace_back(step.node->op);
  });
  for (const std::string& op : excluded) {
    if (std::ranges::find(present, op) == present.end())
      console.warning(fmt::format("--exclude-ops: the model has no {}; {}", op, suggest(op, present)));
  }
}

/// A table for people leaves out what costs nothing, and of a long list all but the costliest.
void choose_rows(ProfileReport& report, const ProfileCommand& command) {
  RollupOptions options = command.rollup;
  options.fold_plumbing = !command.json && !command.csv && !command.all;
  if (options.fold_plumbing) options.long_list = {.rows = kMaxRowsListed, .top = kCostliestRows};
  report.rows = roll_up(*report.profile, cost_rules(), options);
  if (options.top || report.rows.empty() || report.rows.back().rows_cut == 0) return;
  report.remarks.push_back(fmt::format("{} of {} are shown. --all lists every one; --by op or --by module groups them.",
                                       kCostliestRows, counted(kCostliestRows + report.rows.back().rows_cut, "row")));
}

Profile timed_profile(const Analysis& analysis, const ProfileCommand& command) {
  Profile result = profile(analysis, cost_rules(), command.excluded_ops);
  if (!command.peak_tflops && !command.bandwidth) return result;
  const auto scaled = [](const std::optional<double>& rate, double unit) {
    return rate ? std::optional(*rate * unit) : std::nullopt;
  };
  apply_roofline(result, {.operations_per_second = scaled(command.peak_tflops, 1e12),
                          .bytes_per_second = scaled(command.bandwidth, 1e9)});
  return result;
}

/// The reports refer to the analyses that this adds.
std::vector<PhaseReport> profile_phases(const AnalyzedModel& opened, const ProfileCommand& command,
                                        std::deque<Analysis>& analyses) try {
  std::vector<PhaseReport> reports;
  for (DecodingPhase& phase : decoding_phases(opened.analysis, command.context.value())) {
    ShapeOptions shapes = command.shapes;
    shapes.dims.insert(shapes.dims.end(), phase.dims.begin(), phase.dims.end());
    const Analysis& analysis = analyses.emplace_back(analyze(*opened.model, inference_rules(), shapes));
    if (const auto& failure = analysis.failure) {
      throw InputError(fmt::format("{} cannot run in the {}: {}", path(*failure->step), phase.name, failure->why));
    }
    const Profile costs = timed_profile(analysis, command);
    reports.push_back({.phase = std::move(phase), .costs = costs.total, .footprint = footprint_of(costs)});
  }
  return reports;
} catch (const InputError& error) {
  throw InputError(fmt::format("--context: {}", error.what()));
}

Fit fit_in_memory(const Profile& profile, const ProfileCommand& command) {
  const Wide memory = budget("--memory", command.memory).value_or(0);
  try {
    return largest_fit(profile, command.fit, memory);
  } catch (const InputError& error) {
    throw InputError(fmt::format("--fit {}: {}", command.fit, error.what()));
  }
}

std::string render(const ProfileReport& report, const ProfileCommand& command, const Style& style) {
  if (command.json) return profile_json(report);
  if (command.csv) return profile_csv(report, !command.no_total);
  return command.markdown ? profile_markdown(report) : profile_text(report, style);
}

}  // namespace

ExitCode run(const ProfileCommand& command, Console& console) {
  const Budgets budgets{.macs = budget("--max-macs", command.max_macs),
                        .params = budget("--max-params", command.max_params),
                        .memory = budget("--max-memory", command.max_memory)};
  const AnalyzedModel opened = open_model(command.model, command.shapes, console);
  if (opened.analysis.failure) return kGateFailed;
  check_excluded_ops(opened.analysis, command.excluded_ops, console);

  // With --context, only the phases have the sizes that a time needs.
  Profile result = command.context ? profile(opened.analysis, cost_rules(), command.excluded_ops)
                                   : timed_profile(opened.analysis, command);
  if (command.sparsity) {
    const auto show = [&](double share) { console.progress("reading weights", share); };
    measure_sparsity(result, cost_rules(), show);
    show(1);
  }

  ProfileReport report{.profile = &result,
                       .by = command.rollup.by,
                       .sweep = sweep(result, command.sweeps),
                       .budgets = check_budgets(result, budgets),
                       .traced_constants = traced_constant_count(result, cost_rules())};
  std::deque<Analysis> phase_analyses;
  if (command.context) report.phases = profile_phases(opened, command, phase_analyses);
  if (!command.fit.empty()) report.fit = fit_in_memory(result, command);
  choose_rows(report, command);
  console.write(render(report, command, console.style(command.output)), command.output);

  ExitCode exit_code = report.fit && !report.fit->size ? kGateFailed : kSuccess;
  const auto fail = [&](const std::string& why) {
    console.error(why);
    exit_code = kGateFailed;
  };
  for (const BudgetResult& outcome : report.budgets) {
    if (!outcome.passes()) fail(budget_text(outcome));
  }
  if (command.csv) std::ranges::for_each(result.notes, [&](const std::string& note) { console.note(note); });
  if (!result.total.macs.complete) {
    if (command.strict) fail("--strict: the MACs of some nodes cannot be counted");
    if (command.csv) console.warning("the MACs of some nodes cannot be counted, so the total is at least what it says");
  }
  return exit_code;
}

}  // namespace onnxscope
