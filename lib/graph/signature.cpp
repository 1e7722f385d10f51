#include "lib/graph/signature.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "lib/model/io/encode.hpp"

namespace onnxscope {
namespace {

// As in ONNX Runtime, which shares equal constants up to this size.
constexpr int64_t kMaxComparedElements = 8;

void append_bytes(std::string& key, const auto& value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(value)>>(value);
  key.append(bytes.data(), bytes.size());
}

void append_operator(std::string& key, const Op& op) {
  key += op.node->qualified_op();
  append_bytes(key, std::array{op.inputs.size(), op.outputs.size()});
  for (const Attribute& attribute : op.node->attributes) key += encode_attribute(attribute);
}

/// For an element that a double cannot hold.
int64_t exact_integer(const EditableGraph& graph, const Value& value, size_t index) {
  if (value.stored != nullptr) return graph.read(*value.stored).value().integer(static_cast<int64_t>(index));
  return std::get<Dim>(value.elements->at(index)).offset();
}

/// Returns false, and appends nothing, unless the tensor is small and its contents are known.
bool append_contents(std::string& key, const EditableGraph& graph, const Tensor& tensor) {
  const auto count = tensor.value.shape ? tensor.value.shape->numel().constant() : std::nullopt;
  const auto numbers = count && *count <= kMaxComparedElements ? graph.numbers(&tensor) : std::nullopt;
  if (!numbers) return false;
  key += '=';
  append_bytes(key, tensor.value.dtype);
  append_bytes(key, std::array{tensor.value.shape->rank(), *count});
  for (size_t i = 0; i < numbers->size(); ++i) {
    append_bytes(key, (*numbers)[i]);
    if (is_integer(tensor.value.dtype) && std::abs((*numbers)[i]) >= 0x1p53)
      append_bytes(key, exact_integer(graph, tensor.value, i));
  }
  return true;
}

}  // namespace

std::string computation_key(const EditableGraph& graph, const Op& op) {
  std::string key;
  append_operator(key, op);
  append_bytes(key, std::bit_cast<uintptr_t>(op.owner() != nullptr ? op.subgraph : nullptr));
  for (const Tensor* input : op.inputs) {
    if (graph.is_fixed(input) && append_contents(key, graph, *input)) continue;
    key += '@';
    append_bytes(key, input != nullptr ? input->index : UINT32_MAX);
  }
  return key;
}

void append_form(std::string& key, const EditableGraph& graph, const Op& op) {
  append_operator(key, op);
  for (const Tensor* input : op.inputs) key += input == nullptr ? '-' : '+';
  for_each_tensor(op, [&](const Tensor& tensor) {
    const Value& value = tensor.value;
    append_bytes(key, value.dtype);
    append_bytes(key, value.origin);
    append_bytes(key, value.stored != nullptr);
    if (!value.shape) return;
    append_bytes(key, value.shape->rank());
    // Expressions are interned, so an address stands for a formula.
    for (const Dim& dim : *value.shape) {
      append_bytes(key, std::bit_cast<uintptr_t>(dim.sum()));
      append_bytes(key, dim.offset());
    }
    if (value.stored != nullptr && is_integer(value.dtype)) append_contents(key, graph, tensor);
  });
}

}  // namespace onnxscope
