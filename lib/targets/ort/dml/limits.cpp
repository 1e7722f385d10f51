// Nodes that DirectML takes and then fails on.
#include <algorithm>

#include "lib/targets/ort/dml/checks.hpp"
#include "lib/targets/ort/dml/rules.hpp"
#include "lib/infer/rule_set.hpp"

namespace onnxscope::dml {
namespace {

using At = const Inspection&;

constexpr int64_t kMaxTensorRank = 8;
constexpr int64_t kMaxElements = UINT32_MAX;
constexpr std::string_view kInvalidArgument = "80070057 The parameter is incorrect";

void require_rank(At at, int64_t rank, int64_t lowest, int64_t highest) {
  if (rank >= lowest && rank <= highest) return;
  std::string allowed = lowest == 0 ? fmt::format("at most {}", highest) : fmt::format("{} to {}", lowest, highest);
  if (lowest == highest) allowed = std::to_string(highest);
  at.reject(
      kRank,
      fmt::format("{}; the rank is {}, and DirectML's {} takes {}", at.describe_for(""), rank, at.node().op, allowed),
      std::string(kInvalidArgument));
}

void require(At at, bool holds, std::string_view needs) {
  if (holds) return;
  at.reject(kOperatorLimit, fmt::format("{}; DirectML needs {}", at.describe_for(needs), needs),
            std::string(kInvalidArgument));
}

void matrix_product(At at) {
  const size_t second = at.node().op == "QLinearMatMul" ? 3 : 1;
  require_rank(at, std::max(at.input(0).rank(), at.input(second).rank()), 0, 4);
}

void quantized_product(At at) {
  require_rank(at, at.input(0).rank(), 2, 4);
  require(at, !at.has_input(4) && !at.has_input(5), "no g_idx and no bias");
}

/// Axes of 1 on both sides are dropped first.
void resize(At at) {
  int64_t rank = 0;
  for (int64_t axis = 0; axis < at.input().rank(); ++axis) {
    if (surely(at.input()[axis] > 1 || at.output()[axis] > 1)) ++rank;
  }
  require_rank(at, rank, 0, 4);
  Condition spare_axes = rank == 4;
  for (int64_t axis = 0; rank == 4 && axis < at.input().rank(); ++axis) {
    const Condition is_one = equal(at.input()[axis], 1) && equal(at.output()[axis], 1);
    if (possibly(is_one)) spare_axes = spare_axes && is_one;
  }
  if (rank == 4) at.breaks(kRank, spare_axes);
  if (rank < 4 && at.input().rank() > 4 && !at.input().sizes()) {
    at.doubt(kRank, fmt::format("input is {}; at most 4 of its dims may be above 1", at.input()));
  }
}

void reshape(At at) {
  const Tensor* target = at.op().input(1);
  if (!at.node().flag("allowzero") || target == nullptr || !target->value.elements) return;
  const auto is_inferred = [](const Element& entry) {
    return std::holds_alternative<Dim>(entry) && std::get<Dim>(entry) == -1;
  };
  if (std::ranges::any_of(*target->value.elements, is_inferred)) {
    at.reject(kAllowZero, "allowzero is 1 and the shape has a -1", std::string(kInvalidArgument));
  }
}

void grouped_attention(At at) {
  require(at, at.has_input(1) && at.has_input(2) && at.input(0).rank() == 3, "query, key and value as three inputs");
  require(at, at.node().flag("causal", true), "causal=1");
  require(at, !at.has_input(14) && !at.has_input(15), "no inputs 14 and 15");
}

const RuleSet<void (*)(At)>& operator_limits() {
  static const auto kLimits = [] {
    RuleSet<void (*)(At)> limits;
    limits.add({"MatMul", "MatMulInteger", "QLinearMatMul"}, matrix_product);
    limits.add(kMicrosoft, {"DynamicQuantizeMatMul", "FusedMatMul", "MatMulIntegerToFloat"}, matrix_product);
    limits.add(kMicrosoft, {"MatMulNBits"}, quantized_product);
    limits.add({"AveragePool", "Conv", "ConvTranspose", "GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool", "LpPool",
                "MaxPool"},
               [](At at) { require_rank(at, at.input().rank(), 0, 5); });
    limits.add({"ConvInteger", "Trilu"}, [](At at) { require_rank(at, at.input().rank(), 0, 4); });
    limits.add({"Resize", "Upsample"}, resize);
    const auto image = [](At at) { require_rank(at, at.input().rank(), 4, 4); };
    limits.add({"DepthToSpace", "GridSample", "SpaceToDepth"}, image);
    limits.add(kMicrosoft, {"GroupNorm", "NhwcConv"}, image);
    limits.add(kMicrosoft, {"SkipLayerNormalization", "SkipSimplifiedLayerNormalization"},
               [](At at) { require_rank(at, at.input().rank(), 2, 3); });
    limits.add({"STFT"}, [](At at) { require(at, at.input().rank() != 3 || at.input()[2] != 2, "a real signal"); });
    limits.add({"Reshape"}, reshape);
    limits.add(kMicrosoft, {"GroupQueryAttention"}, grouped_attention);
    limits.add({"LpNormalization"}, [](At at) {
      const int64_t p = at.node().integer("p", 2);
      require(at, p == 1 || p == 2, "p of 1 or 2");
    });
    limits.add({"Transpose"}, [](At at) { require_rank(at, at.input().rank(), 1, kMaxTensorRank); });
    return limits;
  }();
  return kLimits;
}

void check_device_tensor(At at, const Tensor* tensor) {
  if (tensor == nullptr || tensor->value.kind != ValueKind::Tensor) return;
  const Shape& shape = tensor->value.shape.value();
  require_rank(at, shape.rank(), 0, kMaxTensorRank);
  if (at.graph().has_more_elements(kTensorSize, shape, kMaxElements)) {
    at.reject(kTensorSize, fmt::format("a tensor is {}, which has {} elements", shape, shape.numel()),
              std::string(kInvalidArgument));
  }
}

}  // namespace

void check_limits(const Inspection& at, const ort::Kernel& kernel) {
  const Op& op = at.op();
  if (op.is_any_of({"If", "Shape", "Size"})) return;  // they compute nothing on the device
  if (const auto* limit = operator_limits().find(at.node())) (*limit)(at);
  for (size_t i = 0; i < op.inputs.size() && op.status != Status::Rejected; ++i) {
    if (!has_bit(kernel.host_inputs, i)) check_device_tensor(at, op.inputs[i]);
  }
  for (size_t i = 0; i < op.outputs.size() && op.status != Status::Rejected; ++i)
    check_device_tensor(at, op.outputs[i]);
}

}  // namespace onnxscope::dml
