// onnxscope.toml: which models a repository has, and the gate for each.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "lib/check/gate.hpp"
#include "lib/check/target.hpp"
#include "lib/infer/shape_options.hpp"
#include "lib/profile/budget.hpp"

namespace onnxscope {

inline constexpr const char* kProjectFileName = "onnxscope.toml";

/// One [[model]], with the file's defaults filled in. Its paths are relative to the current folder.
struct ModelGroup {
  std::vector<std::string> files;
  ShapeOptions sizes;
  /// Where each of those, and each default that one replaces, is in the file, by its option and its text.
  std::map<std::pair<std::string, std::string>, size_t> size_lines;
  std::vector<Target> targets;
  Gate gate;
  Budgets budgets;
  std::optional<double> max_increase;
  bool keep_interface = true;
  bool require_weights = false;
  std::string baseline;
};

struct Project {
  std::filesystem::path path;
  std::vector<ModelGroup> groups;
  /// The target files that it names.
  std::vector<std::filesystem::path> target_files;
};

/// In the current folder or the nearest one above it. Throws InputError.
std::filesystem::path find_project_file();
/// Throws InputError, with the line.
Project read_project(const std::filesystem::path& path);

}  // namespace onnxscope
