// A node that a runtime replaces by the function body that ONNX defines for its operator.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "lib/check/inspection.hpp"

namespace onnxscope {

/// The worst status among the nodes of a function body.
struct Expansion {
  Status status = Status::Supported;
  /// The operator that has it, and why. Empty if all are supported.
  std::string op;
  std::string message;
  std::string log;
};

class Expander {
 public:
  /// `place` is given each function body, with its Constant nodes folded.
  explicit Expander(std::function<void(CheckContext&)> place) : place_(std::move(place)) {}

  /// Null if the operator has no function body for this node.
  const Expansion* expand(const Inspection& node);

 private:
  std::optional<Expansion> place_body(const std::string& one_node_model, const InferRules& rules) const;

  std::function<void(CheckContext&)> place_;
  std::map<std::string, std::optional<Expansion>> known_;
};

}  // namespace onnxscope
