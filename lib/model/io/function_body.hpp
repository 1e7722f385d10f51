// The bodies that ONNX gives some of its operators, which a runtime without a kernel runs in their place.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/model/graph.hpp"

namespace onnxscope {

struct Argument {
  /// Missing for an input that is left out.
  std::optional<DeclaredType> type;
  /// Its contents, if they are known and may decide a shape.
  std::optional<std::vector<int64_t>> integers;
};

/// A model that consists of this one node, with its tensors numbered. Equal calls give equal bytes.
std::string lone_node_model(const Node& node, int opset, const std::vector<Argument>& arguments);

/// That model with the node replaced by its body; nothing if it has none. Starts libonnx's registry, which is slow.
std::optional<std::string> expand_lone_node(const std::string& model);

}  // namespace onnxscope
