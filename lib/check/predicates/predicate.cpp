#include "lib/check/predicates/predicate.hpp"

namespace onnxscope {

const Predicates& common_predicates() {
  static const Predicates kPredicates = [] {
    Predicates all;
    add_attribute_predicates(all);
    add_einsum_predicates(all);
    add_node_predicates(all);
    add_tensor_predicates(all);
    return all;
  }();
  return kPredicates;
}

const Shape& Operand::shape() const {
  if (!tensor.value.shape) throw Unknown(fmt::format("the shape of {} is not known", *this));
  return *tensor.value.shape;
}

DataType Operand::type() const {
  if (tensor.value.dtype == DataType::Unknown) throw Unknown(fmt::format("the type of {} is not known", *this));
  return tensor.value.dtype;
}

std::string format_as(const Operand& operand) {
  return fmt::format("{} {}", operand.is_output ? "output" : "input", operand.index);
}

std::vector<Operand> select(const NodeView& node, const TensorSelection& selection) {
  using enum TensorSelection::Kind;
  std::vector<Operand> operands;
  const auto add = [&](const std::vector<const Tensor*>& tensors, bool is_output, bool takes_all) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i] != nullptr && (takes_all || i == selection.index)) operands.push_back({*tensors[i], is_output, i});
    }
  };
  if (selection.kind != Output) add(node.op().inputs, false, selection.kind != Input);
  if (selection.kind == Output || selection.kind == All) add(node.op().outputs, true, selection.kind == All);
  return operands;
}

}  // namespace onnxscope
