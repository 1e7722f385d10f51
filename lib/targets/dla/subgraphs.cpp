#include "lib/targets/dla/subgraphs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/targets/dla/rules.hpp"
#include "lib/check/partition.hpp"

namespace onnxscope::dla {
namespace {

constexpr double kMebibyte = 1 << 20;
constexpr double kMaxWeightBytes = 512 * kMebibyte;
constexpr double kMaxIntermediateBytes = 1024 * kMebibyte;

void check_count(RuntimeGraph& graph, const Platform& platform, const Partitions& partitions) {
  const size_t most = platform.most_subgraphs();
  if (partitions.count <= most) return;
  // It is not known from which version between 7.2 and 8.5 the limit is 16.
  const size_t surely_most = platform.since(8, 0) ? 16 : most;
  const bool certain =
      partitions.in_series > surely_most && std::ranges::count(graph.ops(), Status::Uncertain, &Op::status) == 0;
  graph.report(kSubgraphLimit, certain ? Status::Fallback : Status::Uncertain,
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

void check_memory(RuntimeGraph& graph, const Platform& platform, size_t count) {
  std::vector<double> weights(count);
  std::vector<double> intermediates(count);
  for (const Op& op : graph.remaining()) {
    if (!op.partition) continue;
    for (const Tensor* input : op.inputs) {
      if (graph.is_constant(input)) weights[*op.partition] += bytes_of(input, platform);
    }
    for (const Tensor* output : op.outputs) {
      const auto stays = [&](const RuntimeGraph::Read& read) { return read.op->partition == op.partition; };
      if (std::ranges::any_of(graph.reads(output), stays)) intermediates[*op.partition] += bytes_of(output, platform);
    }
  }
  const auto check = [&](const std::vector<double>& sizes, double limit, std::string_view what) {
    if (sizes.empty() || std::ranges::max(sizes) < limit) return;
    graph.report(kSubgraphMemory, Status::Supported,
                 fmt::format("one has {:.0f} MiB of {}, which must be below {:.0f}",
                             std::ranges::max(sizes) / kMebibyte, what, limit / kMebibyte));
  };
  check(weights, kMaxWeightBytes, "weights");
  check(intermediates, kMaxIntermediateBytes, "intermediate tensors, if none shares its memory");
}

bool has_constant_operand(const Op& op, const RuntimeGraph& graph) {
  return op.is_any_of({"Add", "Concat", "Div", "Gemm", "MatMul", "Max", "Min", "Mul", "Pow", "Sub", "Sum"}) &&
         std::ranges::any_of(op.inputs, [&](const Tensor* input) { return graph.is_constant(input); });
}

void note_standalone_needs(RuntimeGraph& graph, const Platform& platform) {
  std::vector<std::string> needs = {
      platform.int8
          ? "inputs and outputs must be int8:dla_linear or int8:chw32, and a layer without scales runs in FP16"
          : "inputs and outputs must be fp16:dla_linear or fp16:chw16"};
  const auto count = [&](std::string_view what, const auto& holds) {
    if (const auto found = std::ranges::count_if(graph.ops(), holds))
      needs.push_back(fmt::format("{}: {}", what, found));
  };
  count("nodes with a constant operand",
        [&](const Op& op) { return !op.is_removed() && has_constant_operand(op, graph); });
  count("nodes below rank 4",
        [](const Op& op) { return std::ranges::count(op.findings, &kLowRank, &Finding::rule) > 0; });
  count("nodes to fold beforehand", [](const Op& op) { return op.status == Status::Folded && !op.is("Constant"); });
  graph.report(kStandalone, Status::Supported, fmt::format("{}", fmt::join(needs, "; ")));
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

void review_subgraphs(RuntimeGraph& graph, const Platform& platform) {
  const Partitions partitions = find_partitions(graph, joins);
  check_count(graph, platform, partitions);
  check_memory(graph, platform, partitions.count);
  const auto has_left = [](const Op& op) { return op.status >= Status::Fallback; };
  if (partitions.count > 0 && std::ranges::none_of(graph.ops(), has_left)) note_standalone_needs(graph, platform);
}

}  // namespace onnxscope::dla
