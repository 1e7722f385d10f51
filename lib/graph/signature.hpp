// Keys that tell whether two ops are alike, for hash tables.
#pragma once

#include <string>

#include "lib/graph/editable_graph.hpp"

namespace onnxscope {

/// Equal for two ops of one graph that compute the same: their inputs are the same tensors, or equal small constants.
std::string computation_key(const EditableGraph& graph, const Op& op);

/// Appends what is equal for two ops that differ only in their data: the operator, the attributes, the types and
/// shapes, which inputs are constants, and the contents of small integer constants.
void append_form(std::string& key, const EditableGraph& graph, const Op& op);

}  // namespace onnxscope
