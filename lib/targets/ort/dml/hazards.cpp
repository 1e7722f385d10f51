// Nodes that DirectML runs, but not always rightly.
#include <algorithm>
#include <array>

#include "lib/targets/ort/dml/checks.hpp"
#include "lib/targets/ort/dml/rules.hpp"

namespace onnxscope::dml {
namespace {

constexpr int64_t kMaxBatchSeenToRun = 65535;

struct Ignored {
  std::string_view op;
  std::string_view attribute;
  std::string_view harmless;
};

constexpr auto kIgnored = std::to_array<Ignored>({{"GroupQueryAttention", "do_rotary", "0"},
                                                  {"GroupQueryAttention", "local_window_size", "-1"},
                                                  {"GroupQueryAttention", "softcap", "0"},
                                                  {"MultiHeadAttention", "unidirectional", "0"},
                                                  {"Resize", "keep_aspect_ratio_policy", "stretch"}});

bool is_gated_split(const Inspection& at) {
  const RuntimeGraph& graph = at.graph();
  for (const Tensor* half : at.op().outputs) {
    for (const auto& [gate, slot] : graph.reads(half)) {
      if (!gate->is("Sigmoid")) continue;
      for (const auto& [product, side] : graph.reads(gate->output(0))) {
        if (product->is("Mul") && graph.producer(product->input(1 - side)) == &at.op()) return true;
      }
    }
  }
  return false;
}

bool is_empty(const Tensor* tensor) {
  return tensor != nullptr && tensor->value.shape && std::ranges::count(*tensor->value.shape, Dim(0)) > 0;
}

}  // namespace

void check_hazards(const Inspection& at) {
  const Op& op = at.op();
  for (const auto& [name, attribute, harmless] : kIgnored) {
    const Attribute* given = at.node().op == name ? at.node().find(attribute) : nullptr;
    if (given != nullptr && to_string(*given) != harmless) {
      at.note(kWrongResult, fmt::format("{} is {}, which the kernel does not read", attribute, to_string(*given)));
    }
  }
  if (op.is("Split") && is_gated_split(at)) at.note(kGatedSplit, "one of its outputs gates another");
  if (op.is("ConvTranspose") && at.input().rank() == 3) {
    at.note(kReportedFailure, fmt::format("input is {}, with one spatial axis", at.input()));
  }
  const auto is_large = [](const Dim& dim) { return bounds(dim).low > kMaxBatchSeenToRun; };
  if (op.is("MatMul") && std::ranges::any_of(at.output().before(-2), is_large)) {
    at.note(kReportedFailure,
            fmt::format("output is {}, with a batch dim above {}", at.output(), kMaxBatchSeenToRun));
  }
  if (const auto pads = op.is("Pad") ? at.numbers(1) : std::nullopt;
      pads && !pads->empty() && std::ranges::min(*pads) < 0) {
    at.note(kWrongResult, fmt::format("it has a pad of {}", std::ranges::min(*pads)));
  }
  const bool handles_empty = op.is_any_of({"Concat", "ConcatFromSequence", "NonZero", "Shape", "Size"});
  if (is_empty(op.input(0)) && !handles_empty && !is_empty(op.output(0))) {
    at.note(kWrongResult, fmt::format("input is {}, so the node is skipped and its output left unwritten", at.input()));
  }
}

}  // namespace onnxscope::dml
