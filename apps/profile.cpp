#include <fmt/format.h>

#include <algorithm>

#include "apps/analyzed_model.hpp"
#include "apps/commands.hpp"
#include "lib/profile/roofline.hpp"
#include "lib/profile/sparsity.hpp"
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
    return parse_quantity(text, option == "--max-memory");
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
  refuse_to_overwrite(*opened.model, command.output);
  check_excluded_ops(opened.analysis, command.excluded_ops, console);

  Profile result = profile(opened.analysis, cost_rules(), command.excluded_ops);
  if (command.peak_tflops || command.bandwidth) {
    const auto scaled = [](const std::optional<double>& rate, double unit) {
      return rate ? std::optional(*rate * unit) : std::nullopt;
    };
    apply_roofline(result, {.operations_per_second = scaled(command.peak_tflops, 1e12),
                            .bytes_per_second = scaled(command.bandwidth, 1e9)});
  }
  if (command.sparsity) {
    const auto show = [&](double share) { console.progress("reading weights", share); };
    measure_sparsity(result, cost_rules(), show);
    show(1);
  }

  ProfileReport report{.profile = &result,
                       .by = command.rollup.by,
                       .sweep = sweep(result, command.sweeps),
                       .budgets = check_budgets(result, budgets)};
  choose_rows(report, command);
  console.write(render(report, command, console.style(command.output)), command.output);

  ExitCode exit_code = kSuccess;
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
