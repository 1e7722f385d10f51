#include "lib/targets/dla/subgraphs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/check/partition.hpp"
#include "lib/targets/dla/rules.hpp"

namespace onnxscope::dla {
namespace {

constexpr double kMebibyte = 1 << 20;
constexpr double kMaxWeightBytes = 512 * kMebibyte;
constexpr double kMaxIntermediateBytes = 1024 * kMebibyte;

void check_count(CheckContext& context, const Platform& platform, const Partitions& partitions) {
  const size_t most = platform.max_subgraphs();
  if (partitions.count <= most) return;
  // It is not known from which version between 7.2 and 8.5 the limit is 16.
  const size_t surely_most = platform.since(8, 0) ? 16 : most;
  const bool certain = partitions.in_series > surely_most && context.diagnostics.count(Status::Uncertain) == 0;
  context.diagnostics.report(
      kSubgraphLimit, certain ? Status::Fallback : Status::Uncertain,
      fmt::format("the model has {} subgraphs, and those beyond the limit run on the GPU", partitions.count),
      fmt::format("DLA supports only {} subgraphs per DLA core",
                  most == surely_most ? std::to_string(most) : "8 or 16"));
}

/// 0 unless its dims are numbers.
double bytes_of(const Tensor* tensor, const Platform& platform) {
  const auto sizes = tensor != nullptr && tensor->value.shape ? tensor->value.shape->sizes() : std::nullopt;
  if (!sizes) return 0;
  double bytes = platform.int8 ? 1 : 2;
  for (const int64_t size : *sizes) bytes *= static_cast<double>(size);
  return bytes;
}

void check_memory(CheckContext& context, const Platform& platform, const Partitions& partitions) {
  const EditableGraph& graph = context.graph;
  std::vector<double> weights(partitions.count);
  std::vector<double> intermediates(partitions.count);
  for (const Op& op : context.graph.live_ops()) {
    const std::optional<size_t>& partition = partitions.numbers[op.index];
    if (!partition) continue;
    for (const Tensor* input : op.inputs) {
      if (graph.is_constant(input)) weights[*partition] += bytes_of(input, platform);
    }
    for (const Tensor* output : op.outputs) {
      const auto stays = [&](const Use& use) { return partitions.numbers[use.op->index] == partition; };
      if (std::ranges::any_of(graph.uses(output), stays)) intermediates[*partition] += bytes_of(output, platform);
    }
  }
  const auto check = [&](const std::vector<double>& sizes, double limit, std::string_view what) {
    if (sizes.empty() || std::ranges::max(sizes) < limit) return;
    context.diagnostics.report(kSubgraphMemory, Status::Supported,
                               fmt::format("one subgraph has {:.0f} MiB of {}, which must be below {:.0f}",
                                           std::ranges::max(sizes) / kMebibyte, what, limit / kMebibyte));
  };
  check(weights, kMaxWeightBytes, "weights");
  check(intermediates, kMaxIntermediateBytes, "intermediate tensors, if none shares its memory");
}

bool has_constant_operand(const Op& op, const EditableGraph& graph) {
  return op.is_any_of({"Add", "Concat", "Div", "Gemm", "MatMul", "Max", "Min", "Mul", "Pow", "Sub", "Sum"}) &&
         std::ranges::any_of(op.inputs, [&](const Tensor* input) { return graph.is_constant(input); });
}

void note_standalone_needs(CheckContext& context, const Platform& platform) {
  std::vector<std::string> needs = {
      platform.int8
          ? "inputs and outputs must be int8:dla_linear or int8:chw32, and a layer without scales runs in FP16"
          : "inputs and outputs must be fp16:dla_linear or fp16:chw16"};
  const auto count = [&](std::string_view what, const auto& holds) {
    if (const auto found = std::ranges::count_if(context.graph.ops(), holds))
      needs.push_back(fmt::format("{}: {}", what, found));
  };
  count("nodes with a constant operand",
        [&](const Op& op) { return op.is_live() && !op.is_unanalyzed() && has_constant_operand(op, context.graph); });
  count("nodes below rank 4", [&](const Op& op) {
    return std::ranges::count(context.diagnostics.findings(op), &kLowRank, &Finding::rule) > 0;
  });
  count("nodes to fold beforehand", [](const Op& op) { return op.is_removed && !op.is("Constant"); });
  context.diagnostics.report(kStandalone, Status::Supported, fmt::format("{}", fmt::join(needs, "; ")));
}

}  // namespace

bool joins(const Tensor& input, const Op& reader) {
  const auto& from = input.value.shape;
  if (!from) return true;
  if (from->rank() < 4) return false;
  const Tensor* output = reader.output(0);
  if (output == nullptr || !output->value.shape || output->value.shape->rank() < 4) return true;
  const Shape batch = from->before(-3);
  const Shape next_batch = output->value.shape->before(-3);
  return batch == next_batch || !batch.sizes() || !next_batch.sizes() || batch.numel() == next_batch.numel();
}

void review_subgraphs(CheckContext& context, const Platform& platform) {
  const Partitions partitions = find_partitions(context, joins);
  check_count(context, platform, partitions);
  check_memory(context, platform, partitions);
  const auto has_left = [&](const Op& op) { return context.status(op) >= Status::Fallback; };
  if (partitions.count > 0 && std::ranges::none_of(context.graph.ops(), has_left))
    note_standalone_needs(context, platform);
}

}  // namespace onnxscope::dla
