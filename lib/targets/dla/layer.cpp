#include "lib/targets/dla/layer.hpp"

#include <algorithm>

#include "lib/symbolic/printer.hpp"

namespace onnxscope::dla {
namespace {

bool check_tensor(Layer& layer, const Value& value) {
  if (value.kind != ValueKind::Tensor) return true;
  if (!value.is_resolved() || !value.shape) {
    layer.doubt(kUnknownShape, fmt::format("a tensor is {}", describe(value)));
    return false;
  }
  const Shape& shape = *value.shape;
  if (!shape.only_inputs()) {
    layer.refuse(kDataDependentShape, fmt::format("a tensor is {}", shape),
                 "DLA does not support dynamic shapes in any dimension");
    return false;
  }
  for (int64_t axis = std::max<int64_t>(shape.rank() - 3, 0); axis < shape.rank(); ++axis) {
    if (!layer.exceeds_for_sure(kTensorSize, shape[axis], kMaxDim)) continue;
    layer.refuse(
        kTensorSize, fmt::format("a tensor is {}", shape),
        fmt::format("Dimension: {} ({}) exceeds maximum allowed size for DLA: {}", axis, shape[axis], kMaxDim));
    return false;
  }
  const Dim batch = shape.rank() <= 3 ? 1 : shape.before(-3).numel();
  const int64_t most = layer.platform().largest_batch();
  if (!layer.exceeds_for_sure(kBatchSize, batch, most)) return true;
  layer.refuse(kBatchSize, fmt::format("a tensor is {}", shape),
               fmt::format("batch {} exceeds max batch size allowed of {}", batch, most));
  return false;
}

}  // namespace

std::vector<const Op*> readers_of(const Tensor* tensor, const RuntimeGraph& graph) {
  std::vector<const Op*> readers;
  for (const RuntimeGraph::Read& read : graph.reads(tensor)) readers.push_back(read.op);
  if (graph.is_output(tensor)) readers.push_back(nullptr);
  return readers;
}

void Layer::refuse(const Rule& rule, std::string message, std::string_view log) const {
  const std::string_view any_refusal = platform_.since(8, 5)
                                           ? "Unsupported on DLA. Switching this layer's device type to GPU"
                                           : "layer is not supported on DLA, falling back to GPU";
  op().report(rule, Status::Fallback, std::move(message), std::string(log.empty() ? any_refusal : log));
}

bool Layer::require(const Rule& rule, const Condition& condition, std::string_view message, std::string_view log) {
  const Condition rest = reduce(condition);
  if (rest.is_false()) refuse(rule, std::string(message), log);
  if (!rest.is_false()) keep(rule, rest);
  return rest.is_true();
}

bool Layer::exceeds_for_sure(const Rule& rule, const Dim& value, int64_t most) {
  if (value.is_constant()) return value.offset() > most;
  const Condition rest = reduce(value <= most);
  if (!rest.is_false()) keep(rule, rest);
  return rest.is_false();
}

void Layer::keep(const Rule& rule, const Condition& condition) {
  if (condition.is_true()) return;
  auto own = std::ranges::find(conditions_, &rule, &RuleConditions::first);
  if (own == conditions_.end()) own = conditions_.emplace(own, &rule, std::vector<Condition>());
  if (std::ranges::find(own->second, condition) == own->second.end()) own->second.push_back(condition);
}

void Layer::state_conditions(ConditionTexts& texts) {
  if (op().status >= Status::Fallback) return;
  for (auto& [rule, conditions] : conditions_) {
    const auto [entry, is_new] =
        texts[rule].try_emplace(Condition::junction(Condition::Kind::All, std::move(conditions)));
    if (is_new) {
      SizeLimits limits;
      limits.add(entry->first);
      entry->second = limits.text();
      graph().limit(*rule, entry->first);
    }
    op().findings.push_back({.rule = rule,
                             .status = Status::Uncertain,
                             .message = "supported while " + entry->second,
                             .supported_while = entry->second});
    op().status = Status::Uncertain;
  }
}

bool Layer::require_within(const Rule& rule, std::string_view what, const Dim& value, int64_t low, int64_t high) {
  if (value.is_constant() && low <= value.offset() && value.offset() <= high) return true;
  const Condition within = value >= low && value <= high;
  return surely(within) || require(rule, within, fmt::format("{} is {}; DLA takes {} to {}", what, value, low, high));
}

bool Layer::require_rank_4(std::string_view log) {
  return input(0).rank() == 4 || require(kRank, false, fmt::format("input is {}", input(0)), log);
}

void Layer::note_low_rank() const {
  if (output().rank() >= 4) return;
  op().report(kLowRank, Status::Supported, fmt::format("output is {}", output()),
              "Input tensor has less than 4 dimensions");
}

void check_tensors(Layer& layer) {
  const Op& step = layer.op();
  for (const auto* tensors : {&step.inputs, &step.outputs}) {
    for (const Tensor* tensor : *tensors) {
      if (tensor == nullptr || tensor->value.origin != Origin::Data) continue;
      const DataType dtype = tensor->value.dtype;
      // Comparisons and their casts have a rule of their own.
      const bool flag = dtype == DataType::Bool && (tensors == &step.outputs || step.is("Cast"));
      if (is_integer(dtype) && !flag) {
        layer.refuse(kDataType, fmt::format("a tensor is {}", dtype), "DLA only supports FP16 and Int8 precision type");
      }
      if (!check_tensor(layer, tensor->value) && layer.op().status == Status::Fallback) return;
    }
  }
}

}  // namespace onnxscope::dla
