// Where a runtime puts each node, and why.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/infer/analysis.hpp"

namespace onnxscope {

/// From the best to the worst.
enum class Status : uint8_t { Folded, Host, Supported, Uncertain, Fallback, Rejected };
enum class Evidence : uint8_t { Documented, Source, Log, Inferred };
enum class Verdict : uint8_t { Pass, Uncertain, Fail };

std::string_view to_string(Status status);
std::string_view to_string(Evidence evidence);
std::string_view to_string(Verdict verdict);

struct Rule {
  /// Stable: users' scripts and baselines name it.
  std::string_view id;
  std::string_view title;
  Evidence evidence = Evidence::Documented;
  std::string_view remedy;
};

struct Finding {
  const Rule* rule = nullptr;
  /// What it does to its node, or to the model. A note leaves it supported.
  Status status = Status::Fallback;
  const Step* step = nullptr;  // null for the whole graph
  std::string message;
  /// For a finding that is uncertain only because sizes are open: those at which it does not apply.
  std::optional<Condition> supported_while;
};

/// Both conditions, with only the tighter of two limits on one expression.
Condition tightest(const Condition& a, const Condition& b);

struct NodePlacement {
  const Step* step = nullptr;
  Status status = Status::Supported;
};

/// What the user chose; empty means the target's default.
struct TargetOptions {
  std::string device;
  std::string runtime_version;
  std::string precision;
};

struct Placement {
  std::string target;
  TargetOptions options;  // with the defaults filled in
  std::string description;
  std::string_view fallback_device;
  std::vector<NodePlacement> nodes;  // of the main graph, in execution order
  std::vector<Finding> findings;
  size_t partitions = 0;

  size_t count(Status status) const;
};

struct Gate {
  bool allow_fallback = false;
  bool strict = false;

  Verdict verdict(const Placement& placement) const;
  bool passes(const Placement& placement) const;
  /// "error" for what fails the gate, "warning" for what might, and else "note".
  std::string_view severity(const Finding& finding) const;
};

}  // namespace onnxscope
