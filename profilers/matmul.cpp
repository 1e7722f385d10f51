// Matrix products: one MAC for each output element and each step along the summed axes.
#include <algorithm>
#include <map>

#include "lib/model/einsum.hpp"
#include "profilers/rules.hpp"

namespace onnxscope::costs {
namespace {

Cost product(const CostContext& n, const Dim& inner, size_t bias) {
  return {.macs = n.outputs() * inner, .other_ops = n.has_input(bias) ? n.outputs() : 0};
}

template <size_t kBias>
Cost matmul(const CostContext& n) {
  return product(n, n.input(0)[-1], kBias);
}

template <size_t kBias>
Cost gemm(const CostContext& n) {
  return product(n, n.input(0)[n.node().flag("transA") ? 0 : 1], kBias);
}

Cost fused_matmul(const CostContext& n) {
  const Shape& a = n.input(0);
  const int64_t rows = n.node().flag("transBatchA") ? 0 : -2;
  return product(n, a[n.node().flag("transA") && a.rank() > 1 ? rows : -1], kAbsent);
}

/// Operands are contracted in pairs from the left, as runtimes do. An axis that only one of a pair has and nothing
/// later needs is summed away first.
Cost einsum(const CostContext& n) {
  std::vector<int64_t> ranks;
  for (size_t i = 0; i < n.input_count(); ++i) ranks.push_back(n.input(i).rank());
  const auto equation = parse_einsum(n.node().text("equation"), ranks);
  if (!equation) throw Unknown("its equation does not fit its inputs");
  using Axes = std::map<int64_t, Dim>;
  const auto size_of = [](const Axes& axes) {
    Count size = 1;
    for (const auto& [label, dim] : axes) size = size * dim;
    return size;
  };
  const auto is_needed_after = [&](size_t operand, int64_t label) {
    const auto has_label = [&](const EinsumLabels& labels) { return std::ranges::count(labels, label) > 0; };
    return has_label(equation->output) ||
           std::ranges::any_of(std::span(equation->inputs).subspan(operand + 1), has_label);
  };

  Cost cost;
  Axes result;
  for (size_t i = 0; i < ranks.size(); ++i) {
    Axes operand;
    for (int64_t axis = 0; axis < ranks[i]; ++axis) operand[equation->inputs[i][axis]] = n.input(i)[axis];
    const Count elements = size_of(operand);
    const auto is_private = [&](const auto& axis) {
      return !result.contains(axis.first) && !is_needed_after(i, axis.first);
    };
    if (std::erase_if(operand, is_private) > 0) cost.other_ops += elements;
    for (const auto& [label, dim] : operand)
      result[label] = result.contains(label) ? broadcast(result[label], dim) : dim;
    if (i == 0) continue;
    cost.macs += size_of(result);
    std::erase_if(result, [&](const auto& axis) { return !is_needed_after(i, axis.first); });
  }
  return cost;
}

/// Each token goes through `k` experts, whose weights are [experts, rows, columns].
Cost mixture_of_experts(const CostContext& n) {
  Count per_expert = Count(n.input(2).from(1)) + Count(n.input(4).from(1));
  if (n.has_input(6)) per_expert += Count(n.input(6).from(1));
  return {.macs = Count(n.input(0).before(-1)) * n.node().integer("k", 1) * per_expert};
}

int64_t weights_per_byte(const Node& node, std::string_view bits) {
  return 8 / std::clamp<int64_t>(node.integer(bits, 4), 1, 8);
}

Cost quantized_mixture_of_experts(const CostContext& n) {
  Count per_expert = Count(n.input(2).from(1)) + Count(n.input(5).from(1));
  if (n.has_input(8)) per_expert += Count(n.input(8).from(1));
  const Count routes = Count(n.input(0).before(-1)) * n.node().integer("k", 1);
  return {.macs = routes * per_expert * weights_per_byte(n.node(), "expert_weight_bits")};
}

std::optional<int64_t> packed_experts(const CostContext& n, size_t input) {
  if (input != 2 && input != 5 && input != 8) return std::nullopt;
  return (n.input(input).numel() * weights_per_byte(n.node(), "expert_weight_bits")).constant();
}

std::optional<int64_t> packed_matrix(const CostContext& n, size_t input) {
  return input == 1 ? (Dim(n.node().integer("K")) * n.node().integer("N")).constant() : std::nullopt;
}

/// The weights are [..., K, N], or the reverse where they are transposed.
template <size_t kInput, size_t kZeroPoint = kAbsent>
Filter matrix_filter(const Node& node) {
  return {.input = kInput, .summed_axis = node.flag("transB") ? -1 : -2, .zero_point_input = kZeroPoint};
}

/// A gate and an up projection.
Cost packed_mlp(const CostContext& n) {
  return {.macs = n.outputs() * n.node().integer("K") * 2, .other_ops = n.outputs() * 2};
}

Cost packed_qkv(const CostContext& n) {
  return {.macs = (n.outputs() + Count(n.output(1)) + Count(n.output(2))) * n.node().integer("K")};
}

std::optional<int64_t> packed_projections(const CostContext& n, size_t input) {
  if (input == 0 || input % 3 != 0) return std::nullopt;
  const std::string_view width = input == 3 ? "Nq" : "Nkv";
  return (Dim(n.node().integer("K")) * n.node().integer(n.node().find("N") != nullptr ? "N" : width)).constant();
}

std::optional<int64_t> packed_to_fit_input(const CostContext& n, size_t input) {
  return input == 1 ? (n.input(0)[-1] * n.output()[-1]).constant() : std::nullopt;
}

}  // namespace

void add_matmul_rules(CostRules& rules) {
  rules.add({"MatMul"}, {.cost = matmul<kAbsent>, .contracts = true, .filter = matrix_filter<1>});
  rules.add({"MatMulInteger"},
            {.cost = matmul<kAbsent>, .contracts = true, .values = {0, 1}, .filter = matrix_filter<1, 3>});
  rules.add({"QLinearMatMul"},
            {.cost = matmul<kAbsent>, .contracts = true, .values = {0, 3}, .filter = matrix_filter<3, 5>});
  rules.add({"Gemm"}, {.cost = gemm<2>, .contracts = true, .filter = matrix_filter<1>});
  rules.add({"Einsum"}, {.cost = einsum, .contracts = true});

  const auto add_fused = [&](CostRules::Ops ops, CostRule rule) {
    rule.contracts = true;
    rules.add(kMicrosoft, ops, rule);
  };
  add_fused({"FusedGemm", "SparseToDenseMatMul"}, {.cost = gemm<2>, .filter = matrix_filter<1>});
  add_fused({"GemmFastGelu"}, {.cost = matmul<2>, .filter = matrix_filter<1>});
  add_fused({"FusedMatMul", "FusedMatMulActivation", "TransposeMatMul"},
            {.cost = fused_matmul, .filter = matrix_filter<1>});
  add_fused({"QGemm"}, {.cost = gemm<6>, .values = {0, 3, 6}, .quantized = true, .filter = matrix_filter<3, 5>});
  add_fused({"DynamicQuantizeMatMul"}, {.cost = matmul<4>, .values = {0, 1, 4}, .filter = matrix_filter<1, 3>});
  add_fused({"MatMulIntegerToFloat"}, {.cost = matmul<6>, .values = {0, 1, 6}, .filter = matrix_filter<1, 5>});
  add_fused({"MatMulNBits", "MatMulBnb4"}, {.cost = matmul<5>, .values = {0, 1, 5}, .packed_weights = packed_matrix});
  add_fused({"MoE"}, {.cost = mixture_of_experts});
  add_fused({"QMoE"},
            {.cost = quantized_mixture_of_experts, .values = {0, 2, 4, 5, 7, 8, 10}, .packed_weights = packed_experts});
  add_fused({"MatMulNBitsMlp"},
            {.cost = packed_mlp, .values = {0, 1, 2, 3, 5, 6, 8}, .packed_weights = packed_projections});
  add_fused({"MatMulNBitsQkv"},
            {.cost = packed_qkv, .values = {0, 1, 2, 3, 5, 6, 8, 9, 11}, .packed_weights = packed_projections});
  add_fused({"MatMulBlockQuantizedFp4Weight", "MatMulFpQ4"},
            {.cost = matmul<5>, .values = {0, 1, 5}, .packed_weights = packed_to_fit_input});
  add_fused({"MatMulBlockQuantizedFp8Weight"}, {.cost = matmul<4>, .values = {0, 1, 4}});
  add_fused({"MatMulInteger16"}, {.cost = matmul<kAbsent>, .quantized = true, .filter = matrix_filter<1>});
  add_fused({"QOrderedMatMul"}, {.cost = matmul<5>, .values = {0, 2, 5, 6}, .filter = matrix_filter<2>});
  add_fused({"GemmFloat8"}, {.cost = gemm<2>, .values = {0, 1, 2}, .filter = matrix_filter<1>});
  add_fused({"CDist"}, {.cost = matmul<kAbsent>});
}

}  // namespace onnxscope::costs
