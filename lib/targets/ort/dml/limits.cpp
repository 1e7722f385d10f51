// Nodes that DirectML takes and then fails on.
#include <algorithm>

#include "lib/infer/rule_set.hpp"
#include "lib/targets/ort/dml/checks.hpp"
#include "lib/targets/ort/dml/rules.hpp"

namespace onnxscope::dml {
namespace {

constexpr int64_t kMaxTensorRank = 8;
constexpr int64_t kMaxElements = UINT32_MAX;
constexpr std::string_view kInvalidArgument = "80070057 The parameter is incorrect";

void require_rank(const Inspection& node, int64_t rank, int64_t lowest, int64_t highest) {
  if (rank >= lowest && rank <= highest) return;
  std::string allowed = lowest == 0 ? fmt::format("at most {}", highest) : fmt::format("{} to {}", lowest, highest);
  if (lowest == highest) allowed = std::to_string(highest);
  node.refuse({kRank, kInvalidArgument}, fmt::format("{}; the rank is {}, but DirectML's {} supports {}",
                                                     describe_inputs(node), rank, node.node().op, allowed));
}

void require_form(const Inspection& node, bool holds, std::string_view needs) {
  node.require({kOperatorLimit, kInvalidArgument}, holds, "DirectML's {} needs {}", node.node().op, needs);
}

template <int64_t kLowest, int64_t kHighest>
void input_rank(const Inspection& node) {
  require_rank(node, node.shape().rank(), kLowest, kHighest);
}

void matrix_product(const Inspection& node) {
  const size_t second = node.node().op == "QLinearMatMul" ? 3 : 1;
  require_rank(node, std::max(node.shape(0).rank(), node.shape(second).rank()), 0, 4);
}

void quantized_product(const Inspection& node) {
  require_rank(node, node.shape(0).rank(), 2, 4);
  require_form(node, !node.has_input(4) && !node.has_input(5), "g_idx and the bias to be omitted");
}

/// Axes that are 1 in both the input and the output are dropped first.
void resize(const Inspection& node) {
  const Shape& x = node.shape();
  const Shape& y = node.output_shape();
  int64_t rank = 0;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (surely(x[axis] > 1 || y[axis] > 1)) ++rank;
  }
  require_rank(node, rank, 0, 4);
  if (rank == 4) {
    Condition others_are_one;
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      const Condition is_one = equal(x[axis], 1) && equal(y[axis], 1);
      if (possibly(is_one)) others_are_one = others_are_one && is_one;
    }
    node.require({kRank, kInvalidArgument}, others_are_one, "input is {}; at most 4 of its dims may be above 1", x);
  } else if (rank < 4 && x.rank() > 4 && !x.sizes()) {
    node.doubt(kRank, fmt::format("input is {}; at most 4 of its dims may be above 1", x));
  }
}

void reshape(const Inspection& node) {
  const Tensor* target = node.input(1);
  if (!node.node().flag("allowzero") || target == nullptr || !target->value.elements) return;
  const auto is_inferred = [](const Element& entry) {
    return std::holds_alternative<Dim>(entry) && std::get<Dim>(entry) == -1;
  };
  node.require({kAllowZero, kInvalidArgument}, std::ranges::none_of(*target->value.elements, is_inferred),
               "allowzero is 1 and the shape has a -1");
}

void grouped_attention(const Inspection& node) {
  require_form(node, node.has_input(1) && node.has_input(2) && node.shape(0).rank() == 3,
               "the query, the key and the value as three inputs");
  require_form(node, node.node().flag("causal", true), "causal=1");
  require_form(node, !node.has_input(14) && !node.has_input(15), "inputs 14 and 15 to be omitted");
}

void short_time_transform(const Inspection& node) {
  require_form(node, node.shape().rank() != 3 || node.shape()[2] != 2, "a real signal");
}

void lp_normalization(const Inspection& node) {
  const int64_t p = node.node().integer("p", 2);
  require_form(node, p == 1 || p == 2, "p to be 1 or 2");
}

const RuleSet<void (*)(const Inspection&)>& operator_limits() {
  static const auto kLimits = [] {
    RuleSet<void (*)(const Inspection&)> limits;
    limits.add({"MatMul", "MatMulInteger", "QLinearMatMul"}, matrix_product);
    limits.add(kMicrosoft, {"DynamicQuantizeMatMul", "FusedMatMul", "MatMulIntegerToFloat"}, matrix_product);
    limits.add(kMicrosoft, {"MatMulNBits"}, quantized_product);
    limits.add({"AveragePool", "Conv", "ConvTranspose", "GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool", "LpPool",
                "MaxPool"},
               input_rank<0, 5>);
    limits.add({"ConvInteger", "Trilu"}, input_rank<0, 4>);
    limits.add({"Resize", "Upsample"}, resize);
    limits.add({"DepthToSpace", "GridSample", "SpaceToDepth"}, input_rank<4, 4>);
    limits.add(kMicrosoft, {"GroupNorm", "NhwcConv"}, input_rank<4, 4>);
    limits.add(kMicrosoft, {"SkipLayerNormalization", "SkipSimplifiedLayerNormalization"}, input_rank<2, 3>);
    limits.add({"STFT"}, short_time_transform);
    limits.add({"Reshape"}, reshape);
    limits.add(kMicrosoft, {"GroupQueryAttention"}, grouped_attention);
    limits.add({"LpNormalization"}, lp_normalization);
    limits.add({"Transpose"}, input_rank<1, kMaxTensorRank>);
    return limits;
  }();
  return kLimits;
}

void check_device_tensor(const Inspection& node, const Tensor* tensor) {
  if (tensor == nullptr || tensor->value.kind != ValueKind::Tensor || node.status() == Status::Rejected) return;
  const Shape& shape = shape_of(*tensor);
  require_rank(node, shape.rank(), 0, kMaxTensorRank);
  if (node.has_more_elements(kTensorSize, shape, kMaxElements)) {
    node.refuse({kTensorSize, kInvalidArgument},
                fmt::format("a tensor is {}, which has {} elements", shape, shape.numel()));
  }
}

}  // namespace

void check_limits(const Inspection& node, const ort::Kernel& kernel) {
  if (node.is_any_of({"If", "Shape", "Size"})) return;  // they compute nothing on the device
  if (const auto* limit = operator_limits().find(node.node())) (*limit)(node);
  for (size_t i = 0; i < node.op().inputs.size(); ++i) {
    if (!kernel.host_tensors.has_input(i)) check_device_tensor(node, node.input(i));
  }
  // Whatever its axes are, such an output is within the limits if the input is.
  if (node.is_any_of({"Slice", "Squeeze"}) || node.node().op.starts_with("Reduce")) return;
  for (const Tensor* output : node.op().outputs) check_device_tensor(node, output);
}

}  // namespace onnxscope::dml
