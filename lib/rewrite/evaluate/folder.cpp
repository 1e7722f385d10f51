#include "lib/rewrite/evaluate/folder.hpp"

#include <algorithm>

namespace onnxscope::rewrite {
namespace {

/// More than any limit, if the size is not known.
int64_t size_in_bytes(const Value& value) {
  const bool is_static = value.kind == ValueKind::Tensor && !value.present && value.shape && value.shape->sizes();
  const int64_t count = is_static ? value.shape->numel().offset() : INT64_MAX;
  const int width = bit_width(value.dtype);
  return count > kMaxFoldedBytes || width < 8 ? INT64_MAX : count * width / 8;
}

}  // namespace

bool Folder::can_fold(const Op& op, int64_t max_grown_bytes) const {
  if (op.outputs.size() != 1 || op.output(0) == nullptr || op.origin() == Origin::Data) return false;
  const auto is_known = [&](const Tensor* input) {
    return input == nullptr || input->value.stored != nullptr || known_.contains(input);
  };
  if (find_evaluator(*op.node) == nullptr || !std::ranges::all_of(op.inputs, is_known)) return false;
  const int64_t bytes = size_in_bytes(op.output(0)->value);
  // A copy of weights that other nodes read too would make the file larger.
  const auto gives_way = [&](const Tensor* input) {
    const int64_t own = input == nullptr ? 0 : size_in_bytes(input->value);
    return own > bytes || (own == bytes && graph_.use_count(input) == 1);
  };
  return bytes <= max_grown_bytes || (bytes <= kMaxFoldedBytes && std::ranges::any_of(op.inputs, gives_way));
}

const Array* Folder::read(const Tensor* tensor) {
  if (tensor == nullptr) return nullptr;
  if (const auto found = known_.find(tensor); found != known_.end()) return &found->second;
  const Constant& stored = *tensor->value.stored;
  Array contents{stored.dtype, stored.dims, known(graph_.read(stored), "its weights are absent")};
  return &known_.emplace(tensor, std::move(contents)).first->second;
}

const Array* Folder::evaluate(const Op& op) try {
  const Value& output = op.output(0)->value;
  Evaluation evaluation{.node = *op.node, .dtype = output.dtype, .dims = *output.shape->sizes()};
  for (const Tensor* input : op.inputs) evaluation.inputs.push_back(read(input));
  std::optional<Array> fill;
  if (op.is("ConstantOfShape") && op.node->find("value") != nullptr) {
    const Constant& value = op.node->constant("value");
    fill = Array{value.dtype, value.dims, known(graph_.read(value), "its value is absent")};
    evaluation.inputs.push_back(&*fill);
  }
  remember(op.output(0), find_evaluator(*op.node)(evaluation));
  return &contents(op.output(0));
} catch (const Unknown&) {
  return nullptr;
} catch (const std::out_of_range&) {  // the node is malformed, which `check` reports
  return nullptr;
}

}  // namespace onnxscope::rewrite
