// The function bodies that ONNX defines for some operators, which a runtime without a kernel runs in their place.
#pragma once

#include <optional>
#include <string>

namespace onnxscope {

/// Takes an encoded model of one node, and returns it with the node replaced by its function body, if it has one.
/// This starts libonnx's schema registry, which is slow.
std::optional<std::string> expand_only_node(const std::string& model);

}  // namespace onnxscope
