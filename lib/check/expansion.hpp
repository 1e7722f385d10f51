// A node that a runtime replaces by the body that ONNX gives its operator.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "lib/check/runtime_graph.hpp"

namespace onnxscope {

/// How the body fares on the target.
struct Expansion {
  Status status = Status::Supported;
  /// The operator of the body that fares worst, and why.
  std::string op;
  std::string message;
  std::string log;
};

class Expander {
 public:
  /// `place` is given the graph of each body, with its Constant nodes folded.
  explicit Expander(std::function<void(RuntimeGraph&)> place) : place_(std::move(place)) {}

  /// Null if the operator has no body for this node.
  const Expansion* expand(const Op& op, RuntimeGraph& graph);

 private:
  std::optional<Expansion> place_body(const std::string& lone_node, const InferRules& rules) const;

  std::function<void(RuntimeGraph&)> place_;
  std::map<std::string, std::optional<Expansion>> known_;
};

}  // namespace onnxscope
