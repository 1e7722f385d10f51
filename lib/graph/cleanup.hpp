// Removing no-ops and dead code. The caller decides which ops may go, and this keeps the graph valid.
#pragma once

#include <functional>

#include "lib/graph/editable_graph.hpp"

namespace onnxscope {

using OpFilter = std::function<bool(const Op&)>;

/// The tensors whose names must not change.
enum class FixedNames : uint8_t { Outputs, OutputsAndCaptures };

/// Removes an op whose first output equals `input`. If the output's name is fixed, the op that produces `input` takes
/// that name over. Returns false, and changes nothing, if it cannot.
bool remove_no_op(EditableGraph& graph, Op& op, const Tensor* input, FixedNames fixed = FixedNames::Outputs);
bool can_remove_no_op(const EditableGraph& graph, const Op& op, const Tensor* input, FixedNames fixed);

/// Removes the op that produces this tensor if none of its outputs is used, and likewise the ops before it.
void remove_if_unused(EditableGraph& graph, const Tensor* tensor, const OpFilter& can_remove);

/// Removes every op that no output needs. Returns them in execution order.
std::vector<const Op*> remove_dead_code(EditableGraph& graph);

}  // namespace onnxscope
