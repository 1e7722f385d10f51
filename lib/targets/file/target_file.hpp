// A target that a user describes in a file: a table of operators, alone or on top of a built-in target.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/check/target.hpp"
#include "lib/model/type_set.hpp"

namespace onnxscope {

/// What is missing is not limited.
struct ListedOperator {
  Status status = Status::Supported;
  std::string note;
  int64_t min_opset = 1;
  int64_t max_opset = INT64_MAX;
  /// Of the first input.
  std::optional<TypeSet> types;
  std::optional<std::vector<std::string>> attributes;
  std::vector<size_t> constant_inputs;
  std::optional<int64_t> max_rank;
  std::optional<int64_t> max_dim;
};

struct TargetFile {
  std::string name;
  std::string extends;
  TargetOptions options;
  std::string fallback_device;
  /// What is gone before placement, where no built-in target decides that; if missing, only Constant nodes.
  std::optional<Origin> folds;
  std::map<std::string, ListedOperator> operators;  // by qualified name
};

/// Throws InputError.
TargetFile read_target_file(const std::filesystem::path& path);

/// An op that the file lists is decided by the file alone. The others keep the status of the built-in target.
void apply_target_file(const Target& target, RuntimeGraph& graph);

}  // namespace onnxscope
