// Conversions to and from quantised types, and the quantised forms of element-wise operators.
#include "inference_rules/rules.hpp"
#include "inference_rules/shared/shapes.hpp"

namespace onnxscope::rules {
namespace {

void quantize(InferContext& n) {
  n.set_dtype(0, n.has_input(2) ? n.dtype(2) : type_attribute(n, "output_dtype", DataType::Uint8));
  same_shape(n);
}

void dequantize(InferContext& n) {
  n.set_dtype(0, type_attribute(n, "output_dtype", n.dtype(1)));
  same_shape(n);
}

template <DataType kType>
void quantize_to(InferContext& n) {
  n.set_dtype(0, kType);
  same_shape(n);
}

void dynamic_quantize(InferContext& n) {
  n.set_shape(1, {});
  n.set_shape(2, {});
  same_shape(n);
}

void qlinear_binary(InferContext& n) {
  n.set_shape(0, broadcast_shapes(n, n.shape(0), n.shape(3)));
}

void qlinear_where(InferContext& n) {
  n.set_dtype(0, n.dtype(1));
  n.set_shape(0, broadcast_shapes(n, n.shape(0), broadcast_shapes(n, n.shape(1), n.shape(4))));
}

/// The output's scale and zero point come first, then a tensor, a scale and a zero point for each part.
void qlinear_concat(InferContext& n) {
  n.set_dtype(0, n.dtype(1));
  const int64_t axis = n.axis(n.node().integer("axis"), n.shape(2).rank());
  std::vector<Shape> parts;
  for (size_t i = 2; i < n.input_count(); i += 3) parts.push_back(n.shape(i));
  n.set_shape(0, concat_shape(n, parts, axis));
}

}  // namespace

void add_quantization_rules(InferRules& rules) {
  rules.add("trt", {"TRT_FP8QuantizeLinear"}, quantize_to<DataType::Float8E4M3FN>);
  rules.add("trt", {"TRT_INT4QuantizeLinear"}, quantize_to<DataType::Int4>);
  rules.add("trt", {"TRT_FP8DequantizeLinear", "TRT_INT4DequantizeLinear"}, dequantize);
  rules.add({"QuantizeLinear"}, quantize);
  rules.add({"DequantizeLinear"}, dequantize);
  rules.add({"DynamicQuantizeLinear"}, dynamic_quantize);
  rules.add(kMicrosoft, {"QuantizeLinear"}, quantize);
  rules.add(kMicrosoft, {"DequantizeLinear"}, dequantize);
  rules.add(kMicrosoft, {"QLinearAdd", "QLinearMul"}, qlinear_binary);
  rules.add(kMicrosoft, {"QLinearWhere"}, qlinear_where);
  rules.add(kMicrosoft, {"QLinearConcat"}, qlinear_concat);
  rules.add(kMicrosoft, {"QLinearSigmoid", "QLinearLeakyRelu", "QLinearSoftmax"}, same_shape);
}

}  // namespace onnxscope::rules
