// The syntax of the command line. The only file that includes CLI11, which is slow to compile.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <sstream>

#include "apps/commands.hpp"
#include "lib/check/targets.hpp"
#include "lib/model/error.hpp"

namespace onnxscope {
namespace {

constexpr const char* kOverview = R"(Examples:
  onnxscope infer model.onnx
  onnxscope profile model.onnx --shape image:1x3x224x224
  onnxscope check model.onnx --target dla --shape image:1x3x224x224

Exit codes: 0 done; 1 a gate failed or the model cannot run at these sizes; 2 wrong usage or unreadable input.)";

constexpr const char* kInferExamples = R"(Examples:
  onnxscope infer model.onnx                            formulas, and the sizes that the model accepts
  onnxscope infer model.onnx --shape image:1x3x224x224  numbers
  onnxscope infer model.onnx --why logits               where each dim of a tensor comes from
  onnxscope infer model.onnx -o annotated.onnx          a copy in which Netron shows every shape)";

constexpr const char* kProfileExamples = R"(Examples:
  onnxscope profile model.onnx --shape image:1x3x224x224 --csv -o costs.csv
  onnxscope profile model.onnx --dim batch=1 --by module --depth 2
  onnxscope profile model.onnx --dim batch=1 --sweep sequence=128,512,2048
  onnxscope profile model.onnx --shape 1x3x640x640 --peak-tflops 5.3 --bandwidth 102 --sort time --top 10
  onnxscope profile model.onnx --shape 1x3x224x224 --max-macs 5G --max-params 30M --max-memory 512MiB)";

constexpr const char* kCheckExamples = R"(Examples:
  onnxscope check model.onnx --target dla --shape image:1x3x224x224
  onnxscope check model.onnx --target dla --device xavier --runtime-version 8.2 --dim batch=1
  onnxscope check model.onnx --target dla,hlsl@5.4,dml
  onnxscope check models/*.onnx --target dml --allow-fallback --min-on-target 95% --format github
  onnxscope check model.onnx --target my-runtime.json --baseline known.json)";

constexpr const char* kOpsExamples = R"(Examples:
  onnxscope ops model.onnx
  onnxscope ops models/*.onnx --format ort-config -o required_operators.config)";

void add_shape_options(CLI::App& app, ShapeOptions& shapes) {
  const auto add = [&](const std::string& names, std::vector<std::string>& texts, const char* form, const char* help) {
    // Each occurrence is taken whole: CLI11 would otherwise split "[1,3]" and swallow the model's name.
    const auto keep = [&texts](const std::string& given) { texts.push_back(given); };
    app.add_option_function<std::string>(names, keep, help)->trigger_on_parse()->option_text(form)->group("Sizes");
  };
  add("--shape,--shapes", shapes.shapes, "NAME:1x3xHxW",
      "The shape of an input, or of a tensor that cannot be inferred");
  add("--dim", shapes.dims, "NAME=SIZE", "The size of a named dim");
  add("--value", shapes.values, "NAME=VALUES", "The contents of a small input that shapes depend on");
  add("--min-shape", shapes.min_shapes, "NAME:SHAPE", "The smallest shape of an input");
  add("--max-shape", shapes.max_shapes, "NAME:SHAPE", "The largest shape of an input");
  add("--assume", shapes.assumptions, "CONDITION", "A fact about the dims, such as \"total == past + sequence\"");
}

CLI::App& add_command(CLI::App& app, const char* name, const char* summary, const char* examples,
                      CommonOptions& common) {
  CLI::App& command = *app.add_subcommand(name, summary)->footer(examples)->fallthrough();
  command.add_flag("--json", common.json, "Write JSON");
  add_shape_options(command, common.shapes);
  return command;
}

CLI::App& add_infer(CLI::App& app, InferCommand& options) {
  CLI::App& command =
      add_command(app, "infer", "Every tensor's shape as a formula of the inputs", kInferExamples, options);
  command.add_option("model", options.model, "An ONNX file, binary or text; - for standard input")
      ->required()
      ->option_text(" ");
  command.add_flag("--all", options.all, "Also list constants, shape arithmetic and the tensors of bodies");
  command.add_option("--why", options.why, "Trace each dim of a tensor back to its origin")->option_text("TENSOR");
  command.add_option("-o,--output", options.output, "Write the model with every shape annotated")->option_text("FILE");
  command.add_flag("--strict", options.strict, "Exit with 1 if a shape is not resolved");
  return command;
}

template <typename Choice>
void add_choice(CLI::App& app, const char* name, const char* help,
                const std::vector<std::pair<std::string, Choice>>& choices, auto& target, const char* group = "Rows") {
  std::vector<std::string> names;
  std::string form;
  for (const auto& choice : choices) form += (form.empty() ? "" : "|") + names.emplace_back(choice.first);
  const auto choose = [=, &target](const std::string& given) {
    const auto found = std::ranges::find(names, given);
    if (found == names.end()) throw InputError(fmt::format("{} {}: {}", name, given, suggest(given, names)));
    target = choices[found - names.begin()].second;
  };
  app.add_option_function<std::string>(name, choose, help)->option_text(form)->group(group);
}

void add_row_options(CLI::App& command, ProfileCommand& options) {
  RollupOptions& rollup = options.rollup;
  add_choice<GroupBy>(
      command, "--by", "What a row stands for",
      {{"node", GroupBy::Node}, {"op", GroupBy::Op}, {"module", GroupBy::Module}, {"kernel", GroupBy::Kernel}},
      rollup.by);
  add_choice<SortBy>(command, "--sort", "The order of the rows, largest first",
                     {{"order", SortBy::Order},
                      {"macs", SortBy::Macs},
                      {"ops", SortBy::OtherOps},
                      {"params", SortBy::Params},
                      {"bytes", SortBy::Bytes},
                      {"time", SortBy::Time},
                      {"name", SortBy::Name}},
                     rollup.sort);
  const CLI::Validator count = CLI::Range(1, INT32_MAX);
  command.add_option("--depth", rollup.depth, "The levels of modules to tell apart (1)")
      ->check(count)
      ->option_text("N")
      ->group("Rows");
  command.add_option("--top", rollup.top, "Keep the first N rows, and add up the others")
      ->check(count)
      ->option_text("N")
      ->group("Rows");
  command.add_option("--exclude-ops", options.excluded_ops, "Leave operators out of the rows and totals")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->option_text("OP,OP")
      ->group("Rows");
  command.add_flag("--all", options.all, "List every row, constants and shape arithmetic too")->group("Rows");
}

CLI::App& add_profile(CLI::App& app, ProfileCommand& options) {
  CLI::App& command =
      add_command(app, "profile", "Parameters, MACs and memory, node by node", kProfileExamples, options);
  command.add_option("model", options.model, "An ONNX file, binary or text; - for standard input")
      ->required()
      ->option_text(" ");
  auto* csv = command.add_flag("--csv", options.csv, "Write CSV")->excludes("--json")->option_text(" ");
  command.add_flag("--no-total", options.no_total, "Leave the last row, the total, out of CSV")
      ->needs(csv)
      ->option_text(" ");
  command.add_flag("--markdown", options.markdown, "Write Markdown")->excludes("--json", "--csv")->option_text(" ");
  command.get_option("--json")->option_text(" ");
  command.add_option("-o,--output", options.output, "Write to a file")->option_text("FILE");
  add_row_options(command, options);

  const auto add = [&](const char* group, const char* name, auto& target, const char* form, const char* help) {
    return command.add_option(name, target, help)->allow_extra_args(false)->option_text(form)->group(group);
  };
  const CLI::Validator rate = CLI::Range(1e-9, 1e12);
  add("Analyses", "--sweep", options.sweeps, "NAME=SIZES", "Totals at several sizes of a dim");
  add("Analyses", "--peak-tflops", options.peak_tflops, "TFLOPS",
      "A device's arithmetic peak, for a lower bound on time")
      ->check(rate);
  add("Analyses", "--bandwidth", options.bandwidth, "GB/S", "Its memory bandwidth")->check(rate);
  command.add_flag("--sparsity", options.sparsity, "Read the weights and count their zeros")->group("Analyses");
  add("Gates", "--max-macs", options.max_macs, "5G", "Exit with 1 unless the MACs are within this");
  add("Gates", "--max-params", options.max_params, "30M", "Likewise the parameters");
  add("Gates", "--max-memory", options.max_memory, "512MiB", "Likewise the peak of the activations");
  command.add_flag("--strict", options.strict, "Exit with 1 if some MACs cannot be counted")->group("Gates");
  command.final_callback([&] {
    if (options.rollup.sort == SortBy::Time && !options.peak_tflops && !options.bandwidth) {
      throw InputError("--sort time needs --peak-tflops or --bandwidth");
    }
    if (command.count("--depth") > 0 && options.rollup.by != GroupBy::Module)
      throw InputError("--depth needs --by module");
  });
  return command;
}

CLI::Option* add_target_options(CLI::App& command, TargetedCommand& options, const char* form, const char* help) {
  const auto add = [&](const char* name, auto& target, const char* text, const char* description) {
    return command.add_option(name, target, description)->allow_extra_args(false)->option_text(text)->group("Target");
  };
  CLI::Option* target = add("--target", options.target, form, help);
  TargetOptions& choices = options.target_options;
  add("--device", choices.device, "orin|xavier|windows|mac|cpu|gpu|npu",
      "`onnxscope targets` lists those of each target")
      ->needs(target);
  add("--runtime-version", choices.runtime_version, "X.Y", "Of TensorRT, Unreal Engine or ONNX Runtime")->needs(target);
  add("--precision", choices.precision, "fp16|int8", "The precision of a DLA build (fp16)")->needs(target);
  add("--storage", choices.storage, "buffer|texture", "Where a shader backend keeps its tensors (buffer)")
      ->needs(target);
  add("--plugin", choices.plugins, "OP", "An operator that you load a plugin for")->delimiter(',')->needs(target);
  command.add_flag("--allow-fallback", options.gate.allow_fallback, "Pass if nodes only fall back to another device")
      ->group("Gate");
  command.add_flag("--strict", options.gate.strict, "Fail if the verdict is uncertain")->group("Gate");
  const auto set_share = [&options](const std::string& given) {
    options.gate.min_on_target = parse_share("--min-on-target", given);
    if (options.gate.min_on_target > 1) throw InputError(fmt::format("--min-on-target {}: that is above 100%", given));
  };
  command.add_option_function<std::string>("--min-on-target", set_share, "Fail if less of the MACs is on the target")
      ->option_text("95%")
      ->group("Gate");
  command.add_option("--max-partitions", options.gate.max_partitions, "Fail if the target's part is in more pieces")
      ->check(CLI::Range(0, INT32_MAX))
      ->option_text("N")
      ->group("Gate");
  return target;
}

void add_models(CLI::App& command, std::vector<std::string>& models, CommonOptions& options) {
  command.add_option("models", models, "ONNX files, binary or text; - for standard input")
      ->required()
      ->option_text(" ");
  command.add_option("-o,--output", options.output, "Write to a file")->option_text("FILE");
}

CLI::App& add_check(CLI::App& app, CheckCommand& options) {
  CLI::App& command =
      add_command(app, "check", "The nodes that a runtime will reject or fall back on", kCheckExamples, options);
  add_models(command, options.models, options);
  command.add_flag("--all", options.all, "List every node of each finding, and every note");
  using enum CheckFormat;
  add_choice<CheckFormat>(
      command, "--format", "The form of the report",
      {{"text", Text}, {"json", Json}, {"sarif", Sarif}, {"junit", Junit}, {"github", Github}, {"markdown", Markdown}},
      options.format, "Output");
  command.get_option("--format")->excludes("--json");
  add_target_options(command, options, "NAME,NAME", "Names from `onnxscope targets`, all, or a target file")
      ->required();
  auto* baseline =
      command.add_option("--baseline", options.baseline, "Fail only on findings that this file does not list")
          ->option_text("FILE")
          ->group("Gate");
  command.add_flag("--update-baseline", options.update_baseline, "Write today's findings to it")
      ->needs(baseline)
      ->option_text(" ")
      ->group("Gate");
  return command;
}

CLI::App& add_targets(CLI::App& app, TargetsCommand& options) {
  CLI::App& command =
      *app.add_subcommand("targets", "The runtimes that check knows, with their options")->fallthrough();
  command.add_flag("--json", options.json, "Write JSON");
  return command;
}

CLI::App& add_explain(CLI::App& app, ExplainCommand& options) {
  CLI::App& command =
      *app.add_subcommand("explain", "What a rule of check means, and what to do about it")->fallthrough();
  command.add_option("rule", options.rule, "Such as dla/reduce; a target's name or nothing lists rules")
      ->option_text(" ");
  command.add_flag("--json", options.json, "Write JSON");
  return command;
}

CLI::App& add_ops(CLI::App& app, OpsCommand& options) {
  CLI::App& command = add_command(app, "ops", "The operators, opsets and types that models use", kOpsExamples, options);
  add_models(command, options.models, options);
  add_choice<bool>(command, "--format", "ort-config is for a reduced build of ONNX Runtime",
                   {{"text", false}, {"ort-config", true}}, options.ort_config, "Output");
  command.get_option("--format")->excludes("--json");
  return command;
}

using Action = std::function<ExitCode()>;

/// If the command is the one that was typed, `chosen` runs it.
template <typename Command>
void offer(CLI::App& app, CLI::App& (*add)(CLI::App&, Command&), Console& console, Action& chosen) {
  const auto command = std::make_shared<Command>();
  add(app, *command).preparse_callback([command, &console, &chosen](size_t /*arguments*/) {
    chosen = [command, &console] { return run(*command, console); };
  });
}

void refuse_unknown_command(const CLI::App& app, const std::vector<std::string>& arguments) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands([](const CLI::App*) { return true; }))
    names.push_back(command->get_name());
  const auto word =
      std::ranges::find_if(arguments, [](const std::string& argument) { return !argument.starts_with('-'); });
  if (word != arguments.end() && std::ranges::find(names, *word) == names.end()) {
    throw InputError(fmt::format("there is no command '{}'; {}", *word, suggest(*word, names)));
  }
}

/// What may follow these words. Nothing stands for a file.
std::vector<std::string> candidates(const CLI::App& app, std::span<const std::string> before, bool is_option) {
  std::vector<std::string> words;
  const CLI::App* command = before.empty() ? nullptr : app.get_subcommand_no_throw(before.front());
  if (is_option) {
    for (const CLI::Option* option : (command != nullptr ? *command : app).get_options()) {
      for (const std::string& name : option->get_lnames()) words.push_back("--" + name);
    }
  } else if (command == nullptr) {
    for (const CLI::App* each : app.get_subcommands([](const CLI::App*) { return true; }))
      words.push_back(each->get_name());
  } else if (before.back() == "--target") {
    for (const Runtime& runtime : runtimes()) words.emplace_back(runtime.name);
  } else if (before.back() == "explain") {
    for (const Rule* rule : all_rules()) words.emplace_back(rule->id);
  } else if (const CLI::Option* option = command->get_option_no_throw(before.back())) {
    if (option->get_option_text().find('|') != std::string::npos)
      words = CLI::detail::split(option->get_option_text(), '|');
  }
  return words;
}

/// For the shell's completion scripts. The last word is the one that is being typed.
std::vector<std::string> completions(const CLI::App& app, std::span<const std::string> words) {
  if (words.empty()) return {};
  std::vector<std::string> found = candidates(app, words.first(words.size() - 1), words.back().starts_with('-'));
  std::erase_if(found, [&](const std::string& word) { return !word.starts_with(words.back()); });
  return found;
}

int parse_and_run(std::vector<std::string> arguments, Console& console) {
  CLI::App app("Tells what an ONNX model will do before you run it.", "onnxscope");
  app.footer(kOverview)->require_subcommand(1)->set_version_flag("--version", "onnxscope " ONNXSCOPE_VERSION);
  app.get_formatter()->column_width(32);
  app.get_formatter()->enable_footer_formatting(false);
  app.add_flag_callback(
      "-v,--verbose", [&] { console.set_verbosity(Console::Verbosity::Verbose); }, "Also say what takes how long");
  app.add_flag_callback(
      "-q,--quiet", [&] { console.set_verbosity(Console::Verbosity::Quiet); }, "Print no notes or warnings");
  Action chosen;
  offer(app, add_infer, console, chosen);
  offer(app, add_profile, console, chosen);
  offer(app, add_check, console, chosen);
  offer(app, add_targets, console, chosen);
  offer(app, add_explain, console, chosen);
  offer(app, add_ops, console, chosen);
  if (arguments.empty()) {
    console.write(app.help());
    return kBadInput;
  }
  if (arguments.front() == "--complete") {
    console.write(fmt::format("{}\n", fmt::join(completions(app, std::span(arguments).subspan(1)), "\n")));
    return kSuccess;
  }
  refuse_unknown_command(app, arguments);
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text, text);
    console.write(text.str());
    return kSuccess;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see --help", error.what()));
  }
  return chosen();
}

}  // namespace

int run_command_line(std::vector<std::string> arguments, Console& console) {
  try {
    return parse_and_run(std::move(arguments), console);
  } catch (const std::runtime_error& error) {
    console.error(error.what());
  } catch (const std::bad_alloc&) {
    console.error("out of memory");
  } catch (const std::exception& error) {
    console.error(fmt::format("a fault in onnxscope: {}", error.what()));
  }
  return kBadInput;
}

}  // namespace onnxscope
