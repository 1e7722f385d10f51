// A runtime that a model can be checked against.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lib/check/partition.hpp"
#include "lib/check/runtime_graph.hpp"

namespace onnxscope {

struct TargetFile;

/// A built-in runtime. In each list of choices, the first is the default.
struct Runtime {
  std::string_view name;
  std::string_view summary;
  std::string_view versions;
  std::string_view default_version;
  std::vector<std::string> devices;
  std::vector<std::string> precisions;
  std::vector<std::string> storages;
  bool has_plugins = false;
  /// Empty if a node that it cannot run stops the model.
  std::string_view fallback_device;
  std::span<const Rule* const> rules;

  /// Fills in a default that depends on other options, and says what was chosen: "DLA on Orin, TensorRT 10.3, fp16".
  std::string (*describe)(TargetOptions&) = nullptr;
  /// Gives each op its status.
  void (*place)(RuntimeGraph&, const TargetOptions&) = nullptr;
  Joins joins = nullptr;
  /// What depends on all statuses, after a user's file has had its say. May be null.
  void (*review)(RuntimeGraph&, const TargetOptions&) = nullptr;
};

/// A built-in runtime, a user's file, or the one extended by the other, with every option settled.
struct Target {
  std::string name;
  std::string description;
  TargetOptions options;
  const Runtime* runtime = nullptr;
  std::shared_ptr<const TargetFile> file;
};

/// `--plugin` may name an operator with or without its domain.
bool is_plugin(const Node& node, const TargetOptions& options);

}  // namespace onnxscope
