// Follows TensorRT's order: check each layer, fold and merge, then partition.
#include "lib/targets/dla/dla.hpp"

#include <algorithm>

#include "lib/targets/dla/layer.hpp"
#include "lib/targets/dla/shuffles.hpp"
#include "lib/targets/dla/subgraphs.hpp"
#include "lib/targets/tensorrt/parser.hpp"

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
void fold_plumbing(RuntimeGraph& graph) {
  for (Op& op : graph.remaining()) {
    const bool is_in_folded_body = op.parent != nullptr && op.parent->status == Status::Folded;
    const bool is_data_independent = is_in_folded_body || (!op.is_blank() && op.is_data_independent());
    if (!is_data_independent) continue;
    if (op.status != Status::Rejected && !op.is_any_of({"DequantizeLinear", "QuantizeLinear"})) graph.fold(op);
    for (const Tensor* output : op.outputs) {
      if (output != nullptr) graph.make_constant(output);
    }
  }
}

void place_layer(Op& op, RuntimeGraph& graph, const Platform& platform, ConditionTexts& texts) {
  if (op.status == Status::Rejected) return;
  // The layer's own rules say more precisely what is not known.
  std::erase_if(op.findings, [](const Finding& finding) { return finding.rule == &kUndecided; });
  if (op.findings.empty()) op.status = Status::Supported;
  Layer layer(op, graph, platform);
  if (op.owner() != nullptr) {
    op.findings.clear();
    op.status = Status::Fallback;  // with the If or the Loop around it
  } else if (tensorrt::needs_plugin(op, platform.options)) {
    layer.refuse(kUnsupportedLayer, fmt::format("{} is a plugin", op.node->op));
  } else if (const auto* rule = layer_rules().find({}, op.node->op)) {
    layer.guarded([&] { (*rule)(layer); }, kUnknownShape);
  } else {
    layer.doubt(kUnknownOperator, fmt::format("there is no DLA rule for {}", op.node->qualified_op()));
  }
  if (op.status < Status::Fallback) layer.guarded([&] { check_tensors(layer); }, kUnknownShape);
  layer.state_conditions(texts);
}

void merge_shuffles(const std::vector<Op*>& chain, RuntimeGraph& graph) {
  if (is_erased(chain, graph)) {
    for (Op* op : chain) graph.bypass(*op, {op->input(0)});
    return;
  }
  const Op* worst = std::ranges::max(chain, {}, &Op::status);
  for (Op* op : chain) {
    if (op->status == worst->status) continue;
    op->report(kShuffle, worst->status, fmt::format("it is merged into one layer with {}", worst->node->name));
  }
}

void place(RuntimeGraph& graph, const TargetOptions& options) {
  const Platform platform(options);
  tensorrt::parse(graph, options, tensorrt::OpenSizes::Ignore);  // DLA's own limits are tighter
  fold_plumbing(graph);
  ConditionTexts texts;
  for (Op& op : graph.remaining()) place_layer(op, graph, platform, texts);
  for (Op& op : graph.remaining()) {
    if (const auto chain = shuffle_chain(op, graph); !chain.empty()) merge_shuffles(chain, graph);
  }
}

void check_input_sizes(RuntimeGraph& graph) {
  const Analysis& analysis = graph.analysis();
  if (analysis.has_size_range) {
    graph.limits.clear();
    for (Op& op : graph.remaining()) {
      std::erase_if(op.findings, [](const Finding& finding) { return finding.status < Status::Fallback; });
      op.status = std::max(op.status, Status::Fallback);
    }
    graph.report(kDynamicShape, Status::Fallback, "a range of sizes sends every layer to the GPU",
                 "DLA requests all profiles have same min, max, and opt value");
    return;
  }
  const auto is_open = [](const Tensor* input) { return !input->value.shape || !input->value.shape->sizes(); };
  const auto first = std::ranges::find_if(analysis.main.inputs, is_open);
  if (first == analysis.main.inputs.end()) return;
  const auto others = std::ranges::count_if(analysis.main.inputs, is_open) - 1;
  graph.report(kDynamicShape, Status::Uncertain,
               fmt::format("{} is {}{}", analysis.path(**first), describe((*first)->value),
                           others == 0 ? "" : fmt::format(", and {} more inputs are dynamic", others)));
}

void review(RuntimeGraph& graph, const TargetOptions& options) {
  const Platform platform(options);
  check_input_sizes(graph);
  if (platform.is_documented()) {
    tensorrt::note_nearest_table(graph, options);
  } else {
    // The nearest rules still say what to expect, but none of it is certain.
    graph.doubt_everything();
    graph.report(kUnknownVersion, Status::Uncertain,
                 fmt::format("there are no published rules for {}", platform.description()));
  }
  review_subgraphs(graph, platform);
}

std::string describe_target(TargetOptions& options) {
  // 8.4 is the last version whose rules for Xavier are published.
  if (options.runtime_version.empty()) options.runtime_version = options.device == "orin" ? "10.3" : "8.4";
  return Platform(options).description();
}

}  // namespace

Runtime runtime() {
  return {.name = "dla",
          .summary = "NVIDIA's DLA on Jetson, through TensorRT",
          .versions = "7.1 to 10.7",
          .devices = {"orin", "xavier"},
          .precisions = {"fp16", "int8"},
          .has_plugins = true,
          .fallback_device = "GPU",
          .rules = kRules,
          .describe = describe_target,
          .place = place,
          .joins = joins,
          .review = review};
}

}  // namespace onnxscope::dla
