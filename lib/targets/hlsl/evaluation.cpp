// What the runtime computes on the CPU when the input shapes are set.
#include <algorithm>

#include "lib/targets/hlsl/engine.hpp"

namespace onnxscope::hlsl {
namespace {

constexpr int64_t kMaxCpuElements = 16;

bool is_elementwise(const Op& op) {
  return op.is_any_of({"Abs",         "Acos",      "Acosh",     "Add",      "Asin",  "Asinh",      "Atan",  "Atanh",
                       "Cast",        "Ceil",      "Clip",      "Cos",      "Cosh",  "Div",        "Elu",   "Erf",
                       "Exp",         "Floor",     "Log",       "Mod",      "Mul",   "Neg",        "PRelu", "Pow",
                       "HardSigmoid", "HardSwish", "LeakyRelu", "Relu",     "Round", "Reciprocal", "Selu",  "Sigmoid",
                       "Sign",        "Sin",       "Sinh",      "Softplus", "Sqrt",  "Sub",        "Tan",   "Tanh",
                       "Softsign",    "IsInf",     "IsNaN"});
}

}  // namespace

bool is_evaluated_on_cpu(const NodeView& node) {
  const Op& op = node.op();
  if (op.is_any_of({"Shape", "Size"})) return true;
  const auto all_inputs = [&](const auto& holds) {
    return std::ranges::all_of(op.inputs, [&](const Tensor* input) { return input == nullptr || holds(*input); });
  };
  if (!all_inputs([&](const Tensor& input) { return node.graph().is_constant(&input); })) return false;
  if (op.is_any_of({"Dropout", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"})) return true;
  if (op.is("Transpose")) return node.type() == DataType::Float;
  if (is_elementwise(op)) {
    return all_inputs([](const Tensor& input) { return surely(shape_of(input).numel() <= kMaxCpuElements); });
  }
  const bool has_routine = op.is("Slice") || (op.is("Concat") && node.type() == DataType::Float) ||
                           (op.is("Gather") && node.shape(0).rank() <= 1 && node.shape(1).rank() <= 1);
  return has_routine && surely(node.output_shape().numel() < kMaxCpuElements);
}

}  // namespace onnxscope::hlsl
