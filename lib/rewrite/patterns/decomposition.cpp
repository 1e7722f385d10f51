// Operators as simpler ones, or in a wider type.
#include <cmath>
#include <numbers>

#include "lib/rewrite/patterns/rules.hpp"

namespace onnxscope::rewrite {
namespace {

using namespace pattern;

/// With a Mul in place of the usual Div, because ONNX Runtime would fuse that form into a Gelu again.
void decompose_gelu(Rewrite& r) {
  const Tensor* x = r.input();
  const Tensor* gate = nullptr;
  if (r.node().text("approximate", "none") == "tanh") {
    const double slope = std::sqrt(2 / std::numbers::pi);
    const Tensor* curve = r.add("Mul", {r.add("Mul", {x, x}), r.scalar(slope * 0.044715)});
    gate = r.add("Tanh", {r.add("Mul", {x, r.add("Add", {curve, r.scalar(slope)})})});
  } else {
    gate = r.add("Erf", {r.add("Mul", {x, r.scalar(1 / std::numbers::sqrt2)})});
  }
  r.replace(r.add("Mul", {x, r.add("Add", {r.add("Mul", {gate, r.scalar(0.5)}), r.scalar(0.5)})}));
}

/// In float, because a runtime that lacks this operator tends to lack arithmetic on float16 too.
void decompose_batch_normalization(Rewrite& r) {
  require(!r.node().flag("training_mode") && r.node().flag("spatial", true) && r.opset() >= 7 && r.shape().rank() >= 2);
  const LazyReals scale = [&, gain = r.contents(r.input(1)), variance = r.contents(r.input(4))] {
    Reals values = gain();
    const Reals variances = variance();
    for (size_t i = 0; i < values.size(); ++i)
      values[i] /= std::sqrt(variances.at(i) + r.node().real("epsilon", 1e-5F));
    return values;
  };
  const LazyReals shift = [&, bias = r.contents(r.input(2)), mean = r.contents(r.input(3))] {
    Reals values = bias();
    const Reals means = mean();
    const Reals scales = scale();
    for (size_t i = 0; i < values.size(); ++i) values[i] -= means.at(i) * scales.at(i);
    return values;
  };
  Integers dims(r.shape().rank(), 1);
  dims[1] = r.input(1)->value.stored->count;
  const bool is_half = r.output_type() == DataType::Float16;
  const DataType type = is_half ? DataType::Float : r.output_type();
  const Tensor* x = is_half ? cast(r, r.input(), type) : r.input();
  const Tensor* y = r.add("Add", {r.add("Mul", {x, r.weights(dims, scale, type)}), r.weights(dims, shift, type)});
  r.replace(is_half ? cast(r, y, DataType::Float16) : y);
}

void clip_by_extremes(Rewrite& r) {
  require(r.opset() >= 11 && (r.has_input(1) || r.has_input(2)));
  const Tensor* raised = r.has_input(1) ? r.add("Max", {r.input(), r.input(1)}) : r.input();
  r.replace(r.has_input(2) ? r.add("Min", {raised, r.input(2)}) : raised);
}

void compute_in_float(Rewrite& r) {
  require(r.opset() >= 6);
  std::vector<const Tensor*> inputs;
  for (size_t i = 0; i < r.op().inputs.size(); ++i) {
    inputs.push_back(r.type(i) == DataType::Float16 ? cast(r, r.input(i), DataType::Float) : r.input(i));
  }
  r.replace(cast(r, r.add(r.node().op, inputs, r.node().attributes), DataType::Float16));
}

Pattern float16_op() {
  const auto is_half = [](const EditableGraph& /*graph*/, const Tensor& y) {
    return y.value.dtype == DataType::Float16;
  };
  return any_op({"Add",
                 "ConvTranspose",
                 "CumSum",
                 "DepthToSpace",
                 "Div",
                 "Gather",
                 "GatherElements",
                 "Gemm",
                 "GlobalAveragePool",
                 "GlobalMaxPool",
                 "InstanceNormalization",
                 "LayerNormalization",
                 "LogSoftmax",
                 "MatMul",
                 "Mul",
                 "PRelu",
                 "Pad",
                 "Pow",
                 "ReduceMean",
                 "ReduceSum",
                 "ScatterND",
                 "Slice",
                 "Softmax",
                 "Sub",
                 "Transpose"})
      .where(is_half);
}

}  // namespace

void add_decomposition_rewrites(RewriteRules& all) {
  all.push_back({"write-out-gelu", "Erf or Tanh with products and sums", {op("Gelu")}, decompose_gelu});
  all.push_back(
      {"write-out-normalization", "a Mul and an Add", {op("BatchNormalization")}, decompose_batch_normalization});
  all.push_back({"clip-by-extremes", "Max and Min", {op("Clip")}, clip_by_extremes});
  all.push_back({"compute-in-float", "the same operator in float, between Casts", {float16_op()}, compute_in_float});
}

}  // namespace onnxscope::rewrite
