#include "lib/targets/dla/layer.hpp"

#include <algorithm>

namespace onnxscope::dla {
namespace {

LimitPolicy policy_of(const Platform& platform) {
  return {.violation = Status::Fallback,
          .log = platform.since(8, 5) ? "Unsupported on DLA. Switching this layer's device type to GPU"
                                      : "layer is not supported on DLA, falling back to GPU",
          .needs_fixed_sizes = true};
}

bool check_tensor(const Layer& layer, const Value& value) {
  if (value.kind != ValueKind::Tensor) return true;
  if (!value.is_resolved() || !value.shape) {
    layer.doubt(kUnknownShape, fmt::format("a tensor is {}", describe(value)));
    return false;
  }
  const Shape& shape = *value.shape;
  const auto refuse = [&](const Rule& rule, std::string_view log) {
    layer.refuse({rule, log}, fmt::format("a tensor is {}", shape));
    return false;
  };
  if (!shape.only_inputs()) return refuse(kDataDependentShape, "DLA does not support dynamic shapes in any dimension");
  for (int64_t axis = std::max<int64_t>(shape.rank() - 3, 0); axis < shape.rank(); ++axis) {
    if (!layer.exceeds(kTensorSize, shape[axis], kMaxDim)) continue;
    return refuse(kTensorSize, fmt::format("Dimension: {} ({}) exceeds maximum allowed size for DLA: {}", axis,
                                           shape[axis], kMaxDim));
  }
  const Dim batch = shape.rank() <= 3 ? 1 : shape.before(-3).numel();
  const int64_t most = layer.platform().max_batch();
  if (!layer.exceeds(kBatchSize, batch, most)) return true;
  return refuse(kBatchSize, fmt::format("batch {} exceeds max batch size allowed of {}", batch, most));
}

}  // namespace

std::vector<const Op*> readers_of(const Tensor* tensor, const EditableGraph& graph) {
  std::vector<const Op*> readers;
  for (const Use& use : graph.uses(tensor)) readers.push_back(use.op);
  if (graph.is_output(tensor)) readers.push_back(nullptr);
  return readers;
}

Layer::Layer(CheckContext& context, const Op& op, const Platform& platform)
    : Inspection(context, op, policy_of(platform)), platform_(platform) {}

void Layer::require_within(const Rule& rule, std::string_view what, const Dim& value, int64_t low, int64_t high) const {
  if (value.is_constant() && low <= value.offset() && value.offset() <= high) return;
  require(rule, value >= low && value <= high, "{} is {}; DLA supports {} to {}", what, value, low, high);
}

bool Layer::require_rank_4(std::string_view log) const {
  return require({kRank, log}, shape().rank() == 4, "input is {}", shape());
}

void Layer::note_low_rank() const {
  if (output_shape().rank() >= 4) return;
  report(kLowRank, Status::Supported, fmt::format("output is {}", output_shape()),
         "Input tensor has less than 4 dimensions");
}

void check_tensors(const Layer& layer) {
  const Op& op = layer.op();
  for (const auto* tensors : {&op.inputs, &op.outputs}) {
    for (const Tensor* tensor : *tensors) {
      if (tensor == nullptr || tensor->value.origin != Origin::Data) continue;
      const DataType dtype = tensor->value.dtype;
      // Comparisons and their casts have a rule of their own.
      const bool is_comparison_result = dtype == DataType::Bool && (tensors == &op.outputs || op.is("Cast"));
      layer.require({kDataType, "DLA only supports FP16 and Int8 precision type"},
                    !is_integer(dtype) || is_comparison_result, "a tensor is {}", dtype);
      if (!check_tensor(layer, tensor->value) && layer.status() == Status::Fallback) return;
    }
  }
}

}  // namespace onnxscope::dla
