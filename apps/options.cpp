#include "apps/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "apps/commands.hpp"
#include "lib/support/arguments.hpp"
#include "lib/support/error.hpp"
#include "lib/support/system.hpp"
#include "lib/targets/targets.hpp"

namespace onnxscope {
namespace {

constexpr const char* kInferExamples = R"(Examples:
  onnxscope infer model.onnx                            formulas, and the sizes that the model accepts
  onnxscope infer model.onnx --shape image:1x3x224x224  numbers
  onnxscope infer model.onnx --why logits               where each dim of a tensor comes from
  onnxscope infer model.onnx -o annotated.onnx          a copy in which Netron shows every shape)";

constexpr const char* kProfileExamples = R"(Examples:
  onnxscope profile model.onnx --shape image:1x3x224x224 --csv -o costs.csv
  onnxscope profile model.onnx --dim batch=1 --by module --depth 2
  onnxscope profile model.onnx --dim batch=1 --sweep sequence=128,512,2048
  onnxscope profile decoder.onnx --dim batch=1 --context 2048
  onnxscope profile model.onnx --dim batch=1 --fit sequence --memory 8GiB
  onnxscope profile model.onnx --shape 1x3x640x640 --peak-tflops 5.3 --bandwidth 102 --sort time --top 10
  onnxscope profile model.onnx --shape 1x3x224x224 --max-macs 5G --max-params 30M --max-memory 512MiB)";

constexpr const char* kCheckExamples = R"(Examples:
  onnxscope check model.onnx --target dla --shape image:1x3x224x224
  onnxscope check model.onnx --target dla --device xavier --runtime-version 8.2 --dim batch=1
  onnxscope check model.onnx --target dla,hlsl@5.4,dml
  onnxscope check models/*.onnx --target dml --allow-fallback --min-on-target 95% --format github
  onnxscope check model.onnx --target my-runtime.json --baseline known.json)";

constexpr const char* kCiExamples = R"(Examples:
  onnxscope init && onnxscope ci
  onnxscope ci --base origin/main --format github
  onnxscope ci --format junit -o models.xml)";

constexpr const char* kOpsExamples = R"(Examples:
  onnxscope ops model.onnx
  onnxscope ops models/*.onnx --format ort-config -o required_operators.config)";

constexpr const char* kFixExamples = R"(Examples:
  onnxscope fix model.onnx -o clean.onnx
  onnxscope fix model.onnx --dim batch=1 --dim sequence=tokens -o pinned.onnx
  onnxscope fix model.onnx --target dla --shape image:1x3x224x224 --verify -o dla.onnx
  onnxscope fix model.onnx --opset 17 --embed-weights -o older.onnx
  onnxscope fix detector.onnx --outputs '/neck/out*/Conv' -o backbone.onnx)";

constexpr const char* kSplitExamples = R"(Examples:
  onnxscope split detector.onnx --target dla --shape 1x3x640x640 --verify -o parts
  onnxscope split model.onnx --target hlsl --at /encoder/Relu -o parts)";

constexpr const char* kGraphExamples = R"(Examples:
  onnxscope graph model.onnx -o model.svg
  onnxscope graph model.onnx --target dla --shape 1x3x640x640 -o dla.png
  onnxscope graph model.onnx --around /head/Reshape -o head.pdf)";

constexpr const char* kReportExamples = R"(Examples:
  onnxscope report model.onnx --target dla,dml -o report.html)";

constexpr const char* kDiffExamples = R"(Examples:
  onnxscope diff old.onnx new.onnx
  onnxscope diff old.onnx new.onnx --target dla --dim batch=1 --max-increase 5% --markdown)";

constexpr const char* kOneTarget = "A name from `onnxscope targets`, or a target file";
constexpr const char* kTargetList = "Names from `onnxscope targets`, `all`, or a target file";

std::vector<std::string> files_named(const std::string& given) {
  return shell_expands_wildcards() ? std::vector{given} : expand_wildcards(given);
}

void add_model(CLI::App& command, std::string& model, const char* name = "model",
               const char* help = "An ONNX file, binary or text; - for standard input") {
  const auto keep = [&model](const std::string& given) {
    const std::vector<std::string> files = files_named(given);
    if (files.size() > 1) throw InputError(fmt::format("{} matches {} files; name one model", given, files.size()));
    model = files.front();
  };
  command.add_option_function<std::string>(name, keep, help)->required()->option_text(" ");
}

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
  add_model(command, options.model);
  command.add_flag("--all", options.all, "Also list constants, shape arithmetic and the tensors inside subgraphs");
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
      command, "--by", "Group the rows by this",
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
  command.add_option("--depth", rollup.depth, "How many levels of module names to group by (default: 1)")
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
  add_model(command, options.model);
  auto* csv = command.add_flag("--csv", options.csv, "Write CSV")->excludes("--json")->option_text(" ");
  command.add_flag("--no-total", options.no_total, "Leave the total row out of the CSV")->needs(csv)->option_text(" ");
  command.add_flag("--markdown", options.markdown, "Write Markdown")->excludes("--json", "--csv")->option_text(" ");
  command.get_option("--json")->option_text(" ");
  command.add_option("-o,--output", options.output, "Write to a file")->option_text("FILE");
  add_row_options(command, options);

  const auto add = [&](const char* group, const char* name, auto& target, const char* form, const char* help) {
    return command.add_option(name, target, help)->allow_extra_args(false)->option_text(form)->group(group);
  };
  const CLI::Validator rate = CLI::Range(1e-9, 1e12);
  add("Analyses", "--sweep", options.sweeps, "NAME=SIZES", "Totals at several sizes of a dim");
  auto* fit = add("Analyses", "--fit", options.fit, "DIM", "The largest size of this dim that fits in --memory");
  fit->needs(add("Analyses", "--memory", options.memory, "8GiB", "For the weights, the cache and the activations")
                 ->needs(fit));
  add("Analyses", "--context", options.context, "TOKENS", "A decoder's prefill and decoding step at this length")
      ->check(CLI::Range(1, INT32_MAX))
      ->excludes("--fit", "--sweep", "--csv");
  fit->excludes("--sweep", "--csv");
  add("Analyses", "--peak-tflops", options.peak_tflops, "TFLOPS",
      "The device's peak TFLOPS, for a lower bound on the time")
      ->check(rate);
  add("Analyses", "--bandwidth", options.bandwidth, "GB/S", "The device's memory bandwidth")->check(rate);
  command.add_flag("--sparsity", options.sparsity, "Read the weights and count their zeros")->group("Analyses");
  add("Gates", "--max-macs", options.max_macs, "5G", "Exit with 1 if the MACs exceed this");
  add("Gates", "--max-params", options.max_params, "30M", "Exit with 1 if the parameters exceed this");
  add("Gates", "--max-memory", options.max_memory, "512MiB", "Exit with 1 if the peak activation memory exceeds this");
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
  const auto add = [&](const std::string& name, auto& target, const std::string& text, const std::string& description) {
    return command.add_option(name, target, description)->allow_extra_args(false)->option_text(text)->group("Target");
  };
  CLI::Option* target = add("--target", options.target, form, help);
  TargetOptions& choices = options.target_options;
  for (const OptionSpec& option : all_options()) {
    const std::string name(option.name);
    if (option.is_flag()) {
      const auto set = [&choices, name] { choices.flags.insert(name); };
      command.add_flag_callback("--" + name, set, std::string(option.help))
          ->option_text(" ")
          ->group("Target")
          ->needs(target);
      continue;
    }
    add("--" + name, choices.choices[name], fmt::format("{}", fmt::join(option.choices, "|")),
        fmt::format("{}; `onnxscope targets` lists each target's choices", option.help))
        ->needs(target);
  }
  add("--runtime-version", choices.runtime_version, "X.Y", "The version of TensorRT, Unreal Engine or ONNX Runtime")
      ->needs(target);
  add("--plugin", choices.plugins, "OP", "An operator that you load a plugin for")->delimiter(',')->needs(target);
  return target;
}

void add_gate_options(CLI::App& command, Gate& gate, CLI::Option* target) {
  const auto set_share = [&gate](const std::string& given) {
    gate.min_on_target = parse_share_of_whole("--min-on-target", given);
  };
  for (CLI::Option* option :
       {command.add_flag("--allow-fallback", gate.allow_fallback, "Pass if nodes only fall back to another device")
            ->option_text(" "),
        command.add_flag("--strict", gate.strict, "Fail if the verdict is uncertain")->option_text(" "),
        command
            .add_option_function<std::string>("--min-on-target", set_share,
                                              "Fail if a smaller share of the MACs runs on the target")
            ->option_text("95%"),
        command
            .add_option("--max-partitions", gate.max_partitions,
                        "Fail if the model splits into more partitions on the target")
            ->check(CLI::Range(0, INT32_MAX))
            ->option_text("N")}) {
    option->needs(target)->group("Gate");
  }
}

void add_models(CLI::App& command, std::vector<std::string>& models, CommonOptions& options) {
  const auto keep = [&models](const std::vector<std::string>& given) {
    for (const std::string& each : given) std::ranges::move(files_named(each), std::back_inserter(models));
  };
  command
      .add_option_function<std::vector<std::string>>("models", keep, "ONNX files, binary or text; - for standard input")
      ->required()
      ->option_text(" ");
  command.add_option("-o,--output", options.output, "Write to a file")->option_text("FILE");
}

void add_format(CLI::App& command, CheckFormat& format) {
  using enum CheckFormat;
  add_choice<CheckFormat>(command, "--format", "The output format",
                          {{"text", Text},
                           {"json", PlainJson},
                           {"sarif", Sarif},
                           {"junit", Junit},
                           {"github", Github},
                           {"markdown", Markdown}},
                          format, "Output");
}

CLI::App& add_ci(CLI::App& app, CiCommand& options) {
  CLI::App& command = *app.add_subcommand("ci", "Check every model that onnxscope.toml lists, in one report")
                           ->footer(kCiExamples)
                           ->fallthrough();
  command.add_option("--config", options.config, "The project file (default: onnxscope.toml, here or above)")
      ->option_text("FILE");
  command.add_option("--base", options.base, "Also compare each model with its version at this commit")
      ->option_text("GIT_REF");
  command.add_flag("--update-baseline", options.update_baseline, "Write the current findings to the baselines");
  command.add_option("-o,--output", options.output, "Write to a file")->option_text("FILE");
  command.add_flag("--all", options.all, "List every node of each finding, and every note");
  add_format(command, options.format);
  command.add_flag_callback(
             "--json", [&options] { options.format = CheckFormat::PlainJson; }, "Write JSON")
      ->excludes("--format")
      ->option_text(" ");
  return command;
}

CLI::App& add_init(CLI::App& app, InitCommand& options) {
  CLI::App& command =
      *app.add_subcommand("init", "Write a first onnxscope.toml, from the models in a folder")->fallthrough();
  command.add_option("folder", options.folder, "Where to look and to write (default: here)")->option_text(" ");
  return command;
}

CLI::App& add_check(CLI::App& app, CheckCommand& options) {
  CLI::App& command =
      add_command(app, "check", "The nodes that a runtime will reject or fall back on", kCheckExamples, options);
  add_models(command, options.models, options);
  command.add_flag("--all", options.all, "List every node of each finding, and every note");
  add_format(command, options.format);
  command.get_option("--format")->excludes("--json");
  add_gate_options(command, options.gate, add_target_options(command, options, "NAME,NAME", kTargetList)->required());
  auto* baseline =
      command.add_option("--baseline", options.baseline, "Fail only on findings that this file does not list")
          ->option_text("FILE")
          ->group("Gate");
  command.add_flag("--update-baseline", options.update_baseline, "Write the current findings to the baseline")
      ->needs(baseline)
      ->option_text(" ")
      ->group("Gate");
  command
      .add_flag("--require-weights", options.require_weights,
                "Fail if a data file is absent, too short or a Git LFS pointer")
      ->group("Gate");
  return command;
}

CLI::App& add_targets(CLI::App& app, TargetsCommand& options) {
  CLI::App& command =
      *app.add_subcommand("targets", "List the runtimes that check supports, with their options")->fallthrough();
  command.add_flag("--json", options.json, "Write JSON");
  return command;
}

CLI::App& add_explain(CLI::App& app, ExplainCommand& options) {
  CLI::App& command =
      *app.add_subcommand("explain", "What a rule of check means, and what to do about it")->fallthrough();
  command
      .add_option("rule", options.rule, "A rule id such as dla/reduce. Give a target's name, or nothing, to list rules")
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

void add_verify_options(CLI::App& command, FixCommand& options) {
  CLI::Option* verify =
      command
          .add_flag("--verify", options.verify, "Compare the original and the result in ONNX Runtime before writing")
          ->group("Verification");
  for (CLI::Option* option :
       {command.add_option("--input", options.input_files, "Use this tensor instead of random values")
            ->allow_extra_args(false)
            ->option_text("NAME=FILE.npy"),
        command
            .add_option("--tolerance", options.tolerance,
                        "As a share of an output's largest value (default: 1e-4, or 2e-2 for float16)")
            ->check(CLI::NonNegativeNumber)
            ->option_text("SHARE"),
        command.add_option("--onnxruntime", options.onnxruntime, "ONNX Runtime's library, or its folder")
            ->option_text("PATH")}) {
    option->needs(verify)->group("Verification");
  }
}

/// Returns --target.
CLI::Option* add_fixing_options(CLI::App& command, FixCommand& options) {
  const auto add_names = [&](const char* name, std::vector<std::string>& names, const char* help) {
    command.add_option(name, names, help)->delimiter(',')->allow_extra_args(false)->option_text("A,B");
  };
  add_names("--inputs", options.inputs, "Cut the model, and make these tensors, nodes or globs its inputs");
  add_names("--outputs", options.outputs, "Cut the model, and make these its only outputs");
  command.add_option("--opset", options.opset, "Lower the opset to this, and the IR version with it")->option_text("N");
  command.add_flag("--embed-weights", options.embed_weights, "Move external weights into the model's file");
  command
      .add_option("--strip-qdq", options.calibration_cache,
                  "Remove Q/DQ nodes, which changes the numerics, and write their scales to this TensorRT cache")
      ->option_text("CACHE");
  command.add_flag("--all", options.all, "Name every node that is changed");
  CLI::Option* target = add_target_options(command, options, "NAME", kOneTarget);
  add_gate_options(command, options.gate, target);
  add_verify_options(command, options);
  return target;
}

CLI::App& add_fix(CLI::App& app, FixCommand& options) {
  CLI::App& command = add_command(app, "fix", "Rewrite a model so that it runs on a target, with the same results",
                                  kFixExamples, options);
  add_model(command, options.model);
  command.add_option("-o,--output", options.output, "The new model")->required()->option_text("FILE");
  add_fixing_options(command, options);
  return command;
}

CLI::App& add_split(CLI::App& app, SplitCommand& options) {
  CLI::App& command = add_command(
      app, "split", "Fix a model, and cut it into parts for a target and parts for elsewhere", kSplitExamples, options);
  add_model(command, options.model);
  command.add_option("-o,--output", options.output, "The folder for the parts and parts.json")
      ->required()
      ->option_text("FOLDER");
  command.add_option("--at", options.cuts, "Cut after these nodes, tensors or globs too")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->option_text("NODE");
  add_fixing_options(command, options)->required();
  return command;
}

CLI::App& add_drawing_command(CLI::App& app, const char* name, const char* summary, const char* examples,
                              GraphCommand& options) {
  CLI::App& command = *app.add_subcommand(name, summary)->footer(examples)->fallthrough();
  add_shape_options(command, options.shapes);
  add_model(command, options.model);
  const CLI::Validator count = CLI::Range(1, INT32_MAX);
  PictureOptions& picture = options.picture;
  command.add_option("--depth", picture.depth, "Draw one box for each module at this level")
      ->check(count)
      ->option_text("N")
      ->group("Graph");
  auto* around = command.add_option("--around", picture.around, "Draw only the neighbourhood of a node")
                     ->option_text("NODE")
                     ->group("Graph");
  command.add_option("--radius", picture.radius, "How many edges away from that node to draw (default: 3)")
      ->check(count)
      ->needs(around)
      ->option_text("N")
      ->group("Graph");
  command.add_flag("--all", picture.all, "Draw every node, constants and shape arithmetic too")->group("Graph");
  return command;
}

CLI::App& add_graph(CLI::App& app, GraphCommand& options) {
  CLI::App& command =
      add_drawing_command(app, "graph", "Draw the model, shaded by cost or by placement", kGraphExamples, options);
  command.add_option("-o,--output", options.output, "A .svg, .png, .pdf or .dot file; without it, DOT is printed")
      ->option_text("FILE");
  add_target_options(command, options, "NAME", kOneTarget);
  return command;
}

CLI::App& add_report(CLI::App& app, ReportCommand& options) {
  CLI::App& command = add_drawing_command(app, "report", "One HTML page with verdicts, costs, the graph and every node",
                                          kReportExamples, options);
  command.add_option("-o,--output", options.output, "The HTML file to write")->required()->option_text("FILE");
  add_gate_options(command, options.gate, add_target_options(command, options, "NAME,NAME", kTargetList));
  return command;
}

CLI::App& add_diff(CLI::App& app, DiffCommand& options) {
  CLI::App& command = add_command(app, "diff", "What changed between two versions of a model", kDiffExamples, options);
  add_model(command, options.old_model, "old", "The old model");
  add_model(command, options.new_model, "new", "The new model");
  command.add_option("-o,--output", options.output, "Write to a file")->option_text("FILE");
  command.add_flag("--markdown", options.markdown, "Write Markdown, for a pull request")
      ->excludes("--json")
      ->option_text(" ");
  command.add_flag("--all", options.all, "List every node that changed");
  const auto set_limit = [&options](const std::string& given) {
    options.max_increase = parse_share("--max-increase", given);
  };
  command
      .add_option_function<std::string>("--max-increase", set_limit,
                                        "Fail if MACs, parameters or peak memory grow by more than this")
      ->option_text("5%")
      ->group("Gate");
  command.add_flag("--keep-interface", options.keep_interface, "Fail if the code that calls the old model would break")
      ->group("Gate");
  add_gate_options(command, options.gate, add_target_options(command, options, "NAME,NAME", kTargetList));
  return command;
}

/// If the command is the one that was typed, `chosen` runs it.
template <typename Command>
void offer(CLI::App& app, CLI::App& (*add)(CLI::App&, Command&), Console& console, Action& chosen) {
  const auto command = std::make_shared<Command>();
  add(app, *command).preparse_callback([command, &console, &chosen](size_t /*arguments*/) {
    chosen = [command, &console] { return run(*command, console); };
  });
}

}  // namespace

void add_commands(CLI::App& app, Console& console, Action& chosen) {
  offer(app, add_infer, console, chosen);
  offer(app, add_profile, console, chosen);
  offer(app, add_check, console, chosen);
  offer(app, add_ci, console, chosen);
  offer(app, add_init, console, chosen);
  offer(app, add_fix, console, chosen);
  offer(app, add_split, console, chosen);
  offer(app, add_graph, console, chosen);
  offer(app, add_report, console, chosen);
  offer(app, add_diff, console, chosen);
  offer(app, add_ops, console, chosen);
  offer(app, add_targets, console, chosen);
  offer(app, add_explain, console, chosen);
}

}  // namespace onnxscope
