// What `fix` did to a model, and what that relies on.
#pragma once

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

namespace onnxscope::rewrite {

struct Change {
  std::string id;
  /// A node, an input, an output or the model.
  std::string subject;
  std::string description;
};

struct Skipped {
  std::string node;
  std::string why;
};

/// The subject of a change to the file as a whole.
inline constexpr const char* kWholeModel = "the model";

struct Log {
  std::vector<Change> changes;
  /// Each completes "the results are the same while ...".
  std::vector<std::string> conditions;

  void add_condition(std::string condition) {
    if (std::ranges::count(conditions, condition) == 0) conditions.push_back(std::move(condition));
  }

  void append(Log later) {
    std::ranges::move(later.changes, std::back_inserter(changes));
    for (std::string& condition : later.conditions) add_condition(std::move(condition));
  }
};

}  // namespace onnxscope::rewrite
