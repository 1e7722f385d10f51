// Follows TensorRT's order: check each layer, fold and merge, then partition.
#include "lib/check/dla/dla.hpp"

#include <algorithm>

#include "lib/check/dla/layer.hpp"
#include "lib/check/dla/shuffles.hpp"
#include "lib/check/partition.hpp"

namespace onnxscope::dla {
namespace {

const LayerRules& layer_rules() {
  static const LayerRules kRules = [] {
    LayerRules all;
    add_convolution_rules(all);
    add_elementwise_rules(all);
    add_movement_rules(all);
    add_unsupported_rules(all);
    return all;
  }();
  return kRules;
}

/// With static shapes, TensorRT computes what follows from constants and shapes when it builds.
bool is_folded(const Step& step) {
  return step.is_plumbing() && !step.is("QuantizeLinear") && !step.is("DequantizeLinear");
}

Readers readers_of(const Run& main) {
  Readers readers;
  for (const Step* step : main.steps) {
    if (is_folded(*step)) continue;
    for (const Tensor* tensor : step->reads()) readers[tensor].push_back(step);
  }
  for (const Tensor* output : main.outputs) readers[output].push_back(nullptr);
  return readers;
}

class Placer {
 public:
  Placer(const Analysis& analysis, const TargetOptions& options)
      : analysis_(analysis), platform_(Platform::from(options)), readers_(readers_of(analysis.main)) {}

  Placement place() {
    placement_ = {.options = platform_.options, .description = platform_.description(), .fallback_device = "GPU"};
    for (const Step* step : analysis_.main.steps) {
      if (const auto chain = shuffle_chain(*step, readers_); !chain.empty()) place_shuffles(chain);
      const auto merged = shuffles_.find(step);
      placement_.nodes.push_back(
          {.step = step, .status = merged != shuffles_.end() ? merged->second : status_of(*step)});
    }
    check_input_sizes();
    check_version();
    check_subgraphs();
    return std::move(placement_);
  }

 private:
  Status status_of(const Step& step) {
    if (is_folded(step)) return Status::Folded;
    Layer layer(step, platform_, readers_);
    const auto* rule = layer_rules().find(*step.node);
    try {
      if (rule != nullptr) (*rule)(layer);
    } catch (const std::bad_optional_access&) {
      layer.doubt(kUnknownShape, "the shape of one of its tensors is not known");
    } catch (const std::out_of_range&) {
      layer.doubt(kUnknownShape, "one of its tensors has too few dims");
    }
    if (rule == nullptr)
      layer.doubt(kUnknownOperator, fmt::format("there is no DLA rule for {}", step.node->qualified_op()));
    if (layer.status() < Status::Fallback) check_tensors(layer);
    placement_.findings.insert(placement_.findings.end(), layer.findings().begin(), layer.findings().end());
    return layer.status();
  }

  void place_shuffles(const std::vector<const Step*>& chain) {
    const bool erased = is_erased(chain, readers_);
    for (const Step* step : chain) shuffles_[step] = erased ? Status::Folded : status_of(*step);
    const Step* worst = std::ranges::max(chain, {}, [&](const Step* step) { return shuffles_[step]; });
    for (const Step* step : chain) {
      if (shuffles_[step] == shuffles_[worst]) continue;
      shuffles_[step] = shuffles_[worst];
      placement_.findings.push_back({.rule = &kShuffle,
                                     .status = shuffles_[worst],
                                     .step = step,
                                     .message = fmt::format("it is merged into one layer with {}", worst->node->name)});
    }
  }

  void add_graph_finding(const Rule& rule, Status status, std::string message) {
    placement_.findings.insert(placement_.findings.begin(),
                               {.rule = &rule, .status = status, .message = std::move(message)});
  }

  void check_input_sizes() {
    std::vector<std::string> open;
    for (const Tensor* input : analysis_.main.inputs) {
      const auto& shape = input->value.shape;
      if (!shape || !shape->sizes())
        open.push_back(fmt::format("{} is {}", analysis_.path(*input), describe(input->value)));
    }
    if (analysis_.has_size_range) {
      std::erase_if(placement_.findings, [](const Finding& finding) { return finding.status < Status::Fallback; });
      for (NodePlacement& node : placement_.nodes) {
        if (node.status != Status::Folded) node.status = std::max(node.status, Status::Fallback);
      }
      add_graph_finding(
          kDynamicShape, Status::Fallback,
          "a range of sizes sends every layer to the GPU; DLA requests all profiles have same min, max, and opt value");
    } else if (!open.empty()) {
      add_graph_finding(kDynamicShape, Status::Uncertain,
                        open.size() == 1
                            ? open.front()
                            : fmt::format("{}, and {} more inputs are dynamic", open.front(), open.size() - 1));
    }
  }

  /// The nearest rules still say what to expect, but none of it is certain.
  void check_version() {
    if (platform_.is_documented()) return;
    for (NodePlacement& node : placement_.nodes) {
      if (node.status != Status::Folded) node.status = Status::Uncertain;
    }
    for (Finding& finding : placement_.findings) finding.status = std::min(finding.status, Status::Uncertain);
    add_graph_finding(kUnknownVersion, Status::Uncertain,
                      fmt::format("there are no published rules for {}", platform_.description()));
  }

  void check_subgraphs() {
    const auto [count, in_series] = find_partitions(placement_.nodes);
    placement_.partitions = count;
    const size_t most = platform_.most_subgraphs();
    if (count <= most) return;
    // It is not known from which version between 7.2 and 8.5 the limit is 16.
    const size_t surely_most = platform_.since(8, 0) ? 16 : most;
    const bool certain = in_series > surely_most && placement_.count(Status::Uncertain) == 0;
    add_graph_finding(
        kSubgraphLimit, certain ? Status::Fallback : Status::Uncertain,
        fmt::format(
            "the model has {} subgraphs; DLA supports only {} subgraphs per DLA core, and the rest run on the GPU",
            count, most == surely_most ? std::to_string(most) : "8 or 16"));
  }

  const Analysis& analysis_;
  Platform platform_;
  Readers readers_;
  std::unordered_map<const Step*, Status> shuffles_;
  Placement placement_;
};

}  // namespace

Placement place(const Analysis& analysis, const TargetOptions& options) {
  return Placer(analysis, options).place();
}

}  // namespace onnxscope::dla
