#include "lib/targets/dla/subgraphs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "lib/check/partition.hpp"
#include "lib/targets/dla/rules.hpp"
#include "lib/targets/dla/standalone.hpp"

namespace onnxscope::dla {
namespace {

constexpr double kMebibyte = 1 << 20;
constexpr double kMaxWeightBytes = 512 * kMebibyte;
constexpr double kMaxIntermediateBytes = 1024 * kMebibyte;
constexpr size_t kNamedNodes = 3;

/// By subgraph: whether it is among the largest. The earlier one wins a tie.
std::vector<bool> largest_subgraphs(const Partitions& partitions, size_t count) {
  std::vector<size_t> sizes(partitions.count);
  for (const std::optional<size_t>& number : partitions.numbers) {
    if (number) ++sizes[*number];
  }
  std::vector<size_t> order(partitions.count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t number) { return sizes[number]; });
  std::vector<bool> is_kept(partitions.count);
  for (const size_t number : order | std::views::take(count)) is_kept[number] = true;
  return is_kept;
}

void apply_subgraph_limit(CheckContext& context, const Platform& platform, const Partitions& partitions) {
  if (partitions.count <= platform.max_subgraphs()) return;
  // It is not known from which version between 7.2 and 8.5 the limit is 16.
  const size_t highest_limit = platform.since(8, 0) ? 16 : platform.max_subgraphs();
  const bool is_certain = partitions.count > highest_limit && platform.is_documented();
  const size_t limit = is_certain ? highest_limit : platform.max_subgraphs();
  const Status outcome = is_certain ? Status::Fallback : Status::Uncertain;

  const std::vector<bool> is_kept = largest_subgraphs(partitions, limit);
  std::vector<std::string> names;
  size_t lost = 0;
  for (const Op& op : context.graph.live_ops()) {
    const std::optional<size_t>& number = partitions.numbers[op.index];
    if (!number || is_kept[*number]) continue;
    context.diagnostics.displace(op, outcome);
    if (++lost <= kNamedNodes) names.push_back(path(op));
  }
  if (lost > kNamedNodes) names.back() += fmt::format(" and {} more", lost - kNamedNodes);
  context.diagnostics.report(
      kSubgraphLimit, outcome,
      fmt::format("the model has {} subgraphs, and the nodes outside the {} largest {} on the GPU: {}",
                  partitions.count, limit, is_certain ? "run" : "may run", fmt::join(names, ", ")),
      fmt::format("DLA supports only {} subgraphs per DLA core", limit));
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
  const Partitions partitions = find_partitions(context, kPartitioning);
  check_memory(context, platform, partitions);
  if (platform.standalone) {
    require_standalone(context, platform, partitions.count);
    return;
  }
  apply_subgraph_limit(context, platform, partitions);
  const auto has_left = [&](const Op& op) { return context.status(op) >= Status::Fallback; };
  if (partitions.count > 0 && std::ranges::none_of(context.graph.ops(), has_left)) {
    note_standalone_needs(context, platform);
  }
}

}  // namespace onnxscope::dla
