// The commands that draw: graph and report.
#include <fmt/format.h>

#include "apps/analyzed_model.hpp"
#include "apps/commands.hpp"
#include "lib/report/html/html_report.hpp"
#include "lib/support/error.hpp"
#include "lib/support/strings.hpp"
#include "lib/support/system.hpp"
#include "lib/targets/targets.hpp"
#include "profilers/rules.hpp"

namespace onnxscope {
namespace {

/// The user's choice; or else the one that came with this program, in a package or a checkout; or the one on the PATH.
std::string dot_program() {
  if (std::string chosen = environment_variable("ONNXSCOPE_DOT"); !chosen.empty()) return chosen;
  for (const char* beside : {"../lib/onnxscope/dot", "../.env/build/bin/dot"}) {
    std::error_code ignored;
    const std::filesystem::path dot = own_folder() / beside;
    if (!own_folder().empty() && std::filesystem::exists(dot, ignored)) return dot.string();
  }
  return "dot";
}

std::string draw(const Picture& picture, const std::string& format) {
  std::string dot = to_dot(picture);
  if (format == "dot" || format == "gv") return dot;
  auto result = run_program({dot_program(), "-T" + format}, dot);
  if (!result) {
    throw InputError(
        fmt::format("drawing needs Graphviz, and '{}' cannot be started; install it (apt install graphviz, "
                    "winget install graphviz, or conda install -c conda-forge graphviz), or write a .dot file",
                    dot_program()));
  }
  if (!result->succeeded) throw InputError("Graphviz failed: " + result->errors.substr(0, result->errors.find('\n')));
  return std::move(result->output);
}

std::string format_of(const std::string& output) {
  if (output.empty() || output == "-") return "dot";
  const std::string extension = lower_case(std::filesystem::path(output).extension().string());
  for (const char* format : {"svg", "png", "pdf", "dot", "gv"}) {
    if (extension == fmt::format(".{}", format)) return format;
  }
  throw InputError(fmt::format("-o {}: the name must end in .svg, .png, .pdf or .dot", output));
}

Drawing drawing_of(std::string name, Picture picture) {
  Drawing drawing{.name = std::move(name), .picture = std::move(picture)};
  try {
    drawing.svg = draw(drawing.picture, "svg");
  } catch (const InputError& error) {
    drawing.why_missing = fmt::format("the report has no graph: {}", error.what());
  }
  return drawing;
}

}  // namespace

ExitCode run(const GraphCommand& command, Console& console) {
  const std::string format = format_of(command.output);
  const auto target =
      command.target.empty() ? std::nullopt : std::optional(find_target(command.target, command.target_options));
  const AnalyzedModel opened = open_model(command.model, command.shapes, console);
  refuse_to_overwrite(*opened.model, command.output);
  const auto placement = target ? std::optional(place_on(*target, opened.analysis, {})) : std::nullopt;
  const Picture picture =
      make_picture(profile(opened.analysis, cost_rules()), placement ? &*placement : nullptr, command.picture);
  console.write(draw(picture, format), command.output);
  for (const std::string& remark : picture.remarks) console.note(remark);
  return opened.analysis.failure ? kGateFailed : kSuccess;
}

ExitCode run(const ReportCommand& command, Console& console) {
  const std::vector<Target> targets =
      command.target.empty() ? std::vector<Target>() : find_targets(command.target, command.target_options);
  const AnalyzedModel opened = open_model(command.model, command.shapes, console);
  if (opened.analysis.failure) return kGateFailed;
  refuse_to_overwrite(*opened.model, command.output);
  const Profile costs = profile(opened.analysis, cost_rules());
  std::vector<Placement> placements;
  std::vector<Drawing> drawings = {drawing_of("by share of MACs", make_picture(costs, nullptr, command.picture))};
  for (const Target& target : targets) {
    placements.push_back(place_on(target, opened.analysis, command.gate));
    drawings.push_back(drawing_of("on " + target.name, make_picture(costs, &placements.back(), command.picture)));
  }
  if (drawings.front().svg.empty()) console.warning(drawings.front().why_missing);
  console.write(html_report(costs, placements, command.gate, drawings), command.output);
  if (command.output != "-") console.note("wrote " + command.output);
  return kSuccess;
}

}  // namespace onnxscope
