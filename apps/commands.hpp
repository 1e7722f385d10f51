// Each command's options, and the function that runs it and returns its exit code.
#pragma once

#include <string>
#include <vector>

#include "apps/console.hpp"
#include "lib/check/placement.hpp"
#include "lib/infer/shape_options.hpp"
#include "lib/profile/rollup.hpp"

namespace onnxscope {

struct CommonOptions {
  ShapeOptions shapes;
  std::string output;
  bool json = false;
  bool all = false;
  bool strict = false;
};

struct InferCommand : CommonOptions {
  std::string model;
  std::string why;
};

struct ProfileCommand : CommonOptions {
  std::string model;
  bool csv = false;
  bool markdown = false;
  bool no_total = false;
  RollupOptions rollup;
  std::vector<std::string> excluded_ops;
  std::vector<std::string> sweeps;
  std::optional<double> peak_tflops;
  std::optional<double> bandwidth;
  bool sparsity = false;
  std::string max_macs;
  std::string max_params;
  std::string max_memory;
};

struct CheckCommand : CommonOptions {
  std::vector<std::string> models;
  std::string target;
  TargetOptions target_options;
  bool allow_fallback = false;
};

ExitCode run(const InferCommand& command, Console& console);
ExitCode run(const ProfileCommand& command, Console& console);
ExitCode run(const CheckCommand& command, Console& console);

/// Parses the arguments, which do not include the program's name, and runs the command. Does not throw.
int run_command_line(std::vector<std::string> arguments, Console& console);

}  // namespace onnxscope
