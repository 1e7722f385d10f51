#include "lib/graph/op.hpp"

namespace onnxscope {

Origin Op::origin() const {
  Origin most = Origin::Constants;
  for (const Tensor* tensor : outputs) {
    if (tensor != nullptr) most = std::max(most, tensor->value.origin);
  }
  return most;
}

const Op* Op::owner() const {
  const Op* around = subgraph->owner;
  while (around != nullptr && around->is_removed) around = around->subgraph->owner;
  return around;
}

bool Op::is_inside(const Op& other) const {
  const Op* around = subgraph->owner;
  while (around != nullptr && around != &other) around = around->subgraph->owner;
  return around != nullptr;
}

std::string path(const Op& op) {
  if (op.step != nullptr) return path(*op.step);
  const Subgraph& subgraph = *op.subgraph;
  return subgraph.owner == nullptr ? op.node->name
                                   : nested_path(path(*subgraph.owner), subgraph.attribute, op.node->name);
}

}  // namespace onnxscope
