// Operators whose TensorRT layers DLA does not support at all.
#include <algorithm>
#include <cctype>

#include "lib/targets/dla/layer.hpp"

namespace onnxscope::dla {
namespace {

void no_layer(const Layer& layer) {
  layer.refuse(kUnsupportedLayer, fmt::format("{} is unsupported on DLA", layer.node().op));
}

void no_activation(const Layer& layer) {
  layer.refuse(kActivation, fmt::format("{} is unsupported on DLA", layer.node().op));
}

void no_unary(const Layer& layer) {
  std::string name(layer.node().op);
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
  layer.refuse({kElementwiseOperation, fmt::format("Unary operation: {} is not supported on DLA", name)},
               describe_inputs(layer));
}

void no_reduction(const Layer& layer) {
  layer.refuse(kReduce, fmt::format("{} is unsupported on DLA", layer.node().op));
}

void quantization(const Layer& layer) {
  layer.refuse(kQuantization, "DLA supports implicit quantisation only");
}

}  // namespace

void add_unsupported_rules(LayerRules& rules) {
  rules.add(
      {"Celu", "Elu", "Gelu", "HardSigmoid", "HardSwish", "Mish", "Selu", "Softplus", "Softsign", "ThresholdedRelu"},
      no_activation);
  rules.add({"Acos",  "Acosh", "Asin", "Asinh", "Atan",       "Ceil",  "Cosh", "Erf",  "Exp",  "Floor",
             "IsNaN", "Log",   "Neg",  "Not",   "Reciprocal", "Round", "Sign", "Sinh", "Sqrt", "Tan"},
            no_unary);
  rules.add({"GlobalLpPool", "LpNormalization", "LpPool", "MeanVarianceNormalization", "ReduceL1", "ReduceL2",
             "ReduceLogSum", "ReduceLogSumExp", "ReduceMin", "ReduceProd", "ReduceSum", "ReduceSumSquare"},
            no_reduction);
  rules.add({"And",
             "ArgMax",
             "ArgMin",
             "CumSum",
             "DepthToSpace",
             "Einsum",
             "Expand",
             "GRU",
             "Gather",
             "GatherElements",
             "GatherND",
             "GridSample",
             "GroupNormalization",
             "If",
             "InstanceNormalization",
             "LSTM",
             "LayerNormalization",
             "LogSoftmax",
             "Loop",
             "Mean",
             "Mod",
             "NonMaxSuppression",
             "NonZero",
             "OneHot",
             "Or",
             "RNN",
             "RandomNormal",
             "RandomNormalLike",
             "RandomUniform",
             "RandomUniformLike",
             "Range",
             "RoiAlign",
             "Scan",
             "Scatter",
             "ScatterElements",
             "ScatterND",
             "SpaceToDepth",
             "TopK",
             "Where",
             "Xor"},
            no_layer);
  rules.add({"DequantizeLinear", "QuantizeLinear"}, quantization);
}

}  // namespace onnxscope::dla
