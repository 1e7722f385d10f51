#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/analyzed_model.hpp"
#include "apps/commands.hpp"
#include "lib/check/targets.hpp"
#include "lib/report/check_report.hpp"

namespace onnxscope {

ExitCode run(const CheckCommand& command, Console& console) {
  const Gate gate{.allow_fallback = command.allow_fallback, .strict = command.strict};
  std::vector<std::string> reports;
  ExitCode exit_code = kSuccess;
  for (const std::string& path : command.models) {
    const AnalyzedModel opened = open_model(path, command.shapes, console);
    refuse_to_overwrite(*opened.model, command.output);
    const Placement placement = check(opened.analysis, command.target, command.target_options);
    reports.push_back(command.json ? check_json(path, placement, gate)
                                   : check_text(path, placement, gate, console.style(command.output), command.all));
    if (!gate.passes(placement)) {
      exit_code = kGateFailed;
    } else if (gate.verdict(placement) == Verdict::Uncertain) {
      console.warning(fmt::format("{}: the verdict is uncertain, which passes without --strict", path));
    }
  }
  const bool wraps = command.json && reports.size() > 1;
  console.write(wraps ? check_json(reports) : fmt::format("{}", fmt::join(reports, "\n")), command.output);
  return exit_code;
}

}  // namespace onnxscope
