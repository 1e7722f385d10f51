#include "lib/targets/ort/cuda/cuda.hpp"

#include <algorithm>
#include <array>

#include "lib/targets/ort/provider.hpp"
#include "lib/check/restriction.hpp"

namespace onnxscope::cuda {
namespace {

constexpr Rule kVeto = {
    .id = "cuda/veto",
    .title = "CUDA has a kernel, but not for these attributes",
    .evidence = Evidence::Source,
    .why = "The provider leaves to the CPU what cuDNN or its own kernel cannot express.",
    .remedy = "Change the attribute that the message names. For ConvTranspose, pad evenly and Slice the result.",
    .source = "ONNX Runtime, onnxruntime/core/providers/cuda/cuda_execution_provider.cc",
};

constexpr std::array kRules = {&kVeto};

bool has_default_activations(const Node& node) {
  std::vector<std::string_view> defaults = {"Tanh"};
  if (node.op == "GRU") defaults = {"Sigmoid", "Tanh"};
  if (node.op == "LSTM") defaults = {"Sigmoid", "Tanh", "Tanh"};
  const std::vector<std::string_view> given = node.texts("activations");
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i] != defaults[i % defaults.size()]) return false;
  }
  return true;
}

std::string_view recurrent_veto(const Inspection& at) {
  const Node& node = at.node();
  for (const std::string_view name : {"activation_alpha", "activation_beta", "clip"}) {
    if (node.find(name) != nullptr) return "no activation_alpha, activation_beta or clip";
  }
  if (!has_default_activations(node)) return "the default activations";
  if (node.op == "GRU" && node.integer("linear_before_reset", 1) != 1) return "linear_before_reset=1";
  if (node.op == "LSTM" && node.flag("input_forget")) return "input_forget=0";
  return node.op == "LSTM" && at.has_input(7) ? "no peepholes" : "";
}

bool pads_evenly(const Node& node) {
  const std::vector<int64_t> pads = node.integers("pads", std::vector<int64_t>());
  const auto middle = pads.begin() + std::ssize(pads) / 2;
  return std::equal(pads.begin(), middle, middle) && !node.text("auto_pad", "NOTSET").starts_with("SAME");
}

/// What the provider needs and the node lacks; empty if nothing.
std::string_view veto(const Inspection& at) {
  const Op& op = at.op();
  if (op.is_any_of({"GRU", "LSTM", "RNN"})) return recurrent_veto(at);
  if (op.is("ConvTranspose") && !pads_evenly(at.node())) return "equal pads at both ends, and no auto_pad of SAME";
  if (op.is_any_of({"ArgMax", "ArgMin"}) && at.node().flag("select_last_index")) return "select_last_index=0";
  if (op.is("Cast") && at.has_output(0) && op.output(0)->value.dtype == DataType::String)
    return "a type other than string";
  return at.node().op == "NhwcConv" && !op.is_blank() && !at.is_constant(1) ? "constant weights" : "";
}

class Cuda : public ort::Provider {
 public:
  explicit Cuda(Version version) : kernels_(table(), "CUDA", version) {}

  ort::Claim claim(const Inspection& at) override {
    const ort::Kernel* kernel = kernels_.find(at.op());
    if (kernel == nullptr) return {.refusal = kernels_.why_not(at.op())};
    const std::string_view needed = veto(at);
    if (needed.empty()) return {.kernel = kernel};
    return {.refusal =
                ort::Refusal{.rule = &kVeto, .why = fmt::format("{}; CUDA needs {}", at.describe_for(needed), needed)}};
  }

  void adjust(RuntimeGraph& graph, ort::Claims& claims) override { ort::keep_shapes_on_host(graph, claims); }

 private:
  ort::Kernels kernels_;
};

void place(RuntimeGraph& graph, const TargetOptions& options) {
  const auto release = ort::Release::of(Version::parse(options.runtime_version));
  Cuda cuda(release.version);
  ort::place(graph, cuda, release, options);
}

void review(RuntimeGraph& graph, const TargetOptions& options) {
  ort::review_host_work(graph);
  ort::review_version(graph, options);
}

}  // namespace

const DataTable& table() {
  static const DataTable kTable(
#include "lib/targets/ort/cuda/kernels.tsv.inc"
  );
  return kTable;
}

Runtime runtime() {
  return {.name = "cuda",
          .summary = "ONNX Runtime's CUDA provider",
          .versions = "1.6 to 1.30",
          .default_version = "1.30",
          .has_plugins = true,
          .fallback_device = "CPU",
          .rules = kRules,
          .describe = [](TargetOptions& options) { return "ONNX Runtime " + options.runtime_version + " with CUDA"; },
          .place = place,
          .review = review};
}

}  // namespace onnxscope::cuda
