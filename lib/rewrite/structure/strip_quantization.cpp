// Turns explicit quantisation into a float model and a scale for each activation, as DLA needs it.
#include <algorithm>
#include <cmath>

#include "lib/model/io/encode.hpp"
#include "lib/rewrite/evaluate/array.hpp"
#include "lib/rewrite/passes.hpp"
#include "lib/support/error.hpp"

namespace onnxscope::rewrite {
namespace {

constexpr double kLargestInt8 = 127;

[[noreturn]] void refuse_stripping(const Op& op, std::string_view why) {
  throw InputError(fmt::format("--strip-qdq: {} ({}) {}", path(op), op.node->op, why));
}

Array stored_input(const EditableGraph& graph, const Op& op, size_t index) {
  const Constant* stored = op.input(index)->value.stored;
  auto payload = stored != nullptr ? graph.read(*stored) : std::nullopt;
  if (!payload) refuse_stripping(op, fmt::format("has an input {} that is absent or computed at run time", index));
  return {stored->dtype, stored->dims, std::move(*payload)};
}

void dequantize_weights(EditableGraph& graph, Op& op) {
  const Array values = stored_input(graph, op, 0);
  const Array scales = stored_input(graph, op, 1);
  const auto zeros = op.input(2) != nullptr ? std::optional(stored_input(graph, op, 2)) : std::nullopt;
  if (op.node->integer("block_size", 0) != 0 || !is_integer(values.dtype))
    refuse_stripping(op, "is not plain integer quantisation");
  const Shape shape(values.dims);
  const int64_t run = scales.count() == 1 ? 1 : shape.from(op.node->integer("axis", 1)).from(1).numel().offset();
  Reals weights(values.count());
  for (int64_t i = 0; i < std::ssize(weights); ++i) {
    const int64_t channel = i / run % scales.count();
    weights[i] = (values.real(i) - (zeros ? zeros->real(channel) : 0)) * scales.real(channel);
  }
  graph.fold(op, raw_reals(op.output(0)->value.dtype, weights));
}

struct Activation {
  /// For a symmetric int8 range that covers the quantised one.
  float scale = 0;
  bool starts_at_zero = false;
};

Activation activation_of(const EditableGraph& graph, const Op& quantize) {
  const DataType type = quantize.output(0)->value.dtype;
  const Array scales = stored_input(graph, quantize, 1);
  if (scales.count() != 1 || !is_integer(type) || bit_width(type) != 8)
    refuse_stripping(quantize, "does not have one 8-bit scale");
  const double zero = quantize.input(2) != nullptr ? stored_input(graph, quantize, 2).real(0) : 0;
  const double lowest = (type == DataType::Int8 ? -128 : 0) - zero;
  const double reach = std::max(lowest + 255, -lowest - 1);
  return {static_cast<float>(scales.real(0) * reach / kLargestInt8), lowest == 0};
}

void strip_pair(EditableGraph& graph, const Op& quantize, Op& dequantize, std::vector<TensorScale>& scales) {
  const Tensor* x = quantize.input(0);
  graph.set_operator(dequantize, "Identity");
  graph.set_inputs(dequantize, {x});
  if (x->value.origin == Origin::Constants) return;
  const auto [scale, starts_at_zero] = activation_of(graph, quantize);
  // Quantisers drop a Relu whose work the range does.
  const Op* source = graph.producer(x);
  if (starts_at_zero && (source == nullptr || !source->is("Relu"))) graph.set_operator(dequantize, "Relu");
  for (const Tensor* tensor : {x, dequantize.output(0)}) scales.push_back({std::string(graph.name_of(tensor)), scale});
}

}  // namespace

Model strip_quantization(const Analysis& analysis, std::vector<TensorScale>& scales, Log& log) {
  EditableGraph graph(analysis);
  const size_t listed = log.changes.size();
  for (Op& op : graph.live_ops()) {
    if (op.node->op != "DequantizeLinear" || op.step == nullptr) continue;
    const Op* source = graph.producer(op.input(0));
    if (op.input(0)->value.stored != nullptr) {
      dequantize_weights(graph, op);
    } else if (source != nullptr && source->node->op == "QuantizeLinear") {
      strip_pair(graph, *source, op, scales);
    } else {
      continue;
    }
    log.changes.push_back({"strip-qdq", path(op), "its quantisation was removed, which changes the results"});
  }
  if (listed == log.changes.size()) throw InputError("--strip-qdq: the model has no Q/DQ nodes");
  remove_dead_code(graph);
  return to_model(graph);
}

}  // namespace onnxscope::rewrite
