// The nodes and subgraphs of an EditableGraph. Change them only through the graph, which keeps the edges in step.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "lib/infer/analysis.hpp"

namespace onnxscope {

struct Op;

/// An input or an output of a graph, with the type that the file declares for it.
struct Port {
  const Tensor* tensor = nullptr;
  DeclaredType type;
};

/// The main graph, or a graph attribute of an If, a Loop or a Scan. An unrolled loop shows its first iteration.
struct Subgraph {
  const Graph* source = nullptr;
  /// Null for the main graph.
  Op* owner = nullptr;
  std::string_view attribute;
  /// False if it does not run at the given sizes. Its tensors then have no types or shapes.
  bool is_analyzed = true;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Initializer> added_initializers;
};

/// A node with its edges. Inputs and outputs that are omitted are null.
struct Op {
  /// For tables about ops. The file's ops are numbered in execution order, and inserted ones follow them.
  size_t index = 0;
  /// Its current operator and attributes. The tensors are those below, not those of the node.
  const Node* node = nullptr;
  /// Null for an inserted op.
  const Node* file_node = nullptr;
  /// Null for an inserted op, and in a subgraph that was not analysed.
  const Step* step = nullptr;
  int opset = 0;
  std::vector<const Tensor*> inputs;
  std::vector<const Tensor*> outputs;
  Subgraph* subgraph = nullptr;
  /// The function call that it was inlined from.
  Op* caller = nullptr;
  /// The removed ops whose work it took over.
  std::vector<Op*> fused;
  /// A function call that is replaced by the ops that follow it. It has no edges.
  bool is_inlined_call = false;
  bool is_removed = false;
  std::list<Op>::iterator position;

  bool is(std::string_view standard_op) const { return node->op == standard_op && node->domain.empty(); }
  bool is_any_of(std::initializer_list<std::string_view> standard_ops) const {
    return node->domain.empty() && std::ranges::find(standard_ops, node->op) != standard_ops.end();
  }
  const Tensor* input(size_t at) const { return at < inputs.size() ? inputs[at] : nullptr; }
  const Tensor* output(size_t at) const { return at < outputs.size() ? outputs[at] : nullptr; }

  bool is_live() const { return !is_removed && !is_inlined_call; }
  bool is_unanalyzed() const { return !subgraph->is_analyzed; }
  /// The most that any output depends on.
  Origin origin() const;
  /// It computes only from constants and shapes.
  bool is_data_independent() const { return origin() != Origin::Data; }
  /// The If, Loop or Scan around it, leaving out any that was inlined. Null in the main graph.
  const Op* owner() const;
  bool is_inside(const Op& other) const;
};

/// Its name, after the nodes and subgraphs around it: "loop/body/Add".
std::string path(const Op& op);

/// Visits the inputs and outputs that are not omitted.
void for_each_tensor(const Op& op, const auto& visit) {
  for (const auto* tensors : {&op.inputs, &op.outputs}) {
    for (const Tensor* tensor : *tensors) {
      if (tensor != nullptr) visit(*tensor);
    }
  }
}

}  // namespace onnxscope
