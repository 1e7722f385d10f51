// A target that a user describes in a file: a table of operators, alone or on top of a built-in target.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "lib/check/predicates/requirement.hpp"
#include "lib/check/target.hpp"

namespace onnxscope {

struct ListedOperator {
  Status status = Status::Supported;
  std::string note;
  Requirements requirements;
};

struct TargetFile {
  std::string name;
  /// The built-in target that it extends, or null.
  const Runtime* base = nullptr;
  TargetOptions options;
  std::string fallback_device;
  /// Without a base: what is folded before placement. If it is missing, only Constant nodes are.
  std::optional<Origin> folds;
  std::map<std::string, ListedOperator> operators;  // by qualified name
};

/// Throws InputError.
TargetFile read_target_file(const std::filesystem::path& path);

/// An op that the file lists is decided by the file alone. The others keep the status that the base gave them.
void apply_target_file(const TargetFile& file, CheckContext& context);

}  // namespace onnxscope
