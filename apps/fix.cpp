#include "lib/rewrite/fix.hpp"

#include <fmt/format.h>

#include "apps/analyzed_model.hpp"
#include "apps/commands.hpp"
#include "inference_rules/rules.hpp"
#include "lib/check/check.hpp"
#include "lib/model/io/loader.hpp"
#include "lib/model/io/writer.hpp"
#include "lib/report/fix/fix_report.hpp"
#include "lib/targets/targets.hpp"
#include "profilers/rules.hpp"

namespace onnxscope {
namespace {

Figure total_macs(const Analysis& analysis) {
  Figure total;
  for (const auto& [step, macs] : macs_by_node(analysis, cost_rules())) total += macs;
  return total;
}

}  // namespace

ExitCode run(const FixCommand& command, Console& console) {
  require_model_path(command.output, "fix");
  rewrite::FixOptions options{.shapes = command.shapes, .inputs = command.inputs, .outputs = command.outputs};
  Target target;
  if (!command.target.empty()) {
    target = find_target(command.target, command.target_options);
    options.place = [&](const Analysis& analysis) { return check(analysis, target, inference_rules(), cost_rules()); };
  }
  const Model model = load_model(command.model);
  refuse_to_overwrite(model, command.output);
  rewrite::Fixed fixed = rewrite::fix(model, inference_rules(), options);
  if (!fixed.after) {
    report_failure(fixed.before.analysis, {}, console);
    return kGateFailed;
  }
  if (fixed.placement_after) {
    command.gate.apply_limits(*fixed.placement_before);
    command.gate.apply_limits(*fixed.placement_after);
    // Neither of the two analysed models is the file that was read.
    fixed.placement_before->build_command.clear();
    fixed.placement_after->build_command = target.build_command(command.output, fixed.after->analysis);
  }
  for (const std::string& warning : fixed.after->analysis.warnings) console.warning(warning);
  for (const auto& copy : write_model(*fixed.after->model, command.output)) {
    console.note(fmt::format("copied the external data to {}", copy.string()));
  }

  const FixReport report{.fixed = &fixed,
                         .model = command.model,
                         .output = command.output,
                         .macs_before = total_macs(fixed.before.analysis),
                         .macs_after = total_macs(fixed.after->analysis),
                         .gate = command.gate};
  console.write(command.json ? fix_json(report) : fix_text(report, console.style(), command.all));
  return !fixed.placement_after || command.gate.passes(*fixed.placement_after) ? kSuccess : kGateFailed;
}

}  // namespace onnxscope
