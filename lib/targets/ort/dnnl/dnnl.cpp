// The provider goes by an operator's name and the type of its first input.
#include "lib/targets/ort/dnnl/dnnl.hpp"

#include <array>

#include "lib/targets/ort/dnnl/refusals.hpp"
#include "lib/targets/ort/provider.hpp"

namespace onnxscope::dnnl {
namespace {

constexpr Rule kOperator = {
    .id = "dnnl/operator",
    .title = "The oneDNN provider does not take this operator, or not in this form",
    .evidence = Evidence::Source,
    .why = "It has about 60 operators, each for a few types, and takes nothing inside an If, a Loop or a Scan.",
    .remedy = "Change what the message names. A fallback stays on the same processor, so it costs little.",
    .source = "ONNX Runtime, onnxruntime/core/providers/dnnl/dnnl_node_capability.cc",
};

constexpr Rule kBFloat16 = {
    .id = "dnnl/bfloat16",
    .title = "oneDNN takes bfloat16 only on hardware that has it",
    .evidence = Evidence::Source,
    .why = "The provider asks the processor at run time; this check assumes that it has.",
    .remedy = "Use float if the model must also run on older processors.",
    .source = "ONNX Runtime, onnxruntime/core/providers/dnnl/dnnl_util.cc",
};

constexpr std::array kRules = {&kOperator, &kBFloat16};

const DataTable& table() {
  static const DataTable kTable(
#include "lib/targets/ort/dnnl/operators.tsv.inc"
  );
  return kTable;
}

class OneDnn : public ort::Provider {
 public:
  explicit OneDnn(bool gpu) : other_engine_(gpu ? "CPU" : "GPU") {}

  ort::Claim claim(const Inspection& at) override {
    std::string why = why_not(at);
    if (why.empty()) return {};
    return {.refusal = ort::Refusal{.rule = &kOperator, .why = std::move(why)}};
  }

  void check_taken(const Inspection& at, const ort::Kernel* /*kernel*/) override {
    if (at.type() == DataType::BFloat16) at.note(kBFloat16, "its input is bfloat16");
  }

 private:
  std::string why_not(const Inspection& at) const {
    const auto rows = table().rows(at.node().op);
    if (rows.empty()) return fmt::format("oneDNN has no {}", at.node().op);
    if (at.op().owner() != nullptr) return "it is inside a body";
    const TypeSet types = TypeSet::parse(rows.front()["input0_types"]);
    if (at.type() != DataType::Unknown && !types.contains(at.type())) {
      return fmt::format("its input is {}; oneDNN has {} for {}", at.type(), at.node().op, types);
    }
    for (const std::string_view text : split(rows.front()["refused_when"], "; or ")) {
      if (text.starts_with(other_engine_)) continue;
      if (const auto actual = violation(at, find_restriction(refusals(), text), kOperator)) {
        return fmt::format("{}; it is refused for: {}", *actual, text);
      }
    }
    return {};
  }

  std::string_view other_engine_;
};

void place(RuntimeGraph& graph, const TargetOptions& options) {
  OneDnn provider(options.device == "gpu");
  ort::place(graph, provider, ort::Release::of(Version::parse(options.runtime_version)), options);
}

}  // namespace

Runtime runtime() {
  return {.name = "dnnl",
          .summary = "ONNX Runtime's oneDNN provider",
          .versions = "1.6 to 1.30",
          .default_version = "1.30",
          .devices = {"cpu", "gpu"},
          .has_plugins = true,
          .fallback_device = "CPU provider",
          .rules = kRules,
          .describe =
              [](TargetOptions& options) {
                return fmt::format("ONNX Runtime {} with oneDNN, {}", options.runtime_version, options.device);
              },
          .place = place,
          .review = [](RuntimeGraph& graph, const TargetOptions& options) { ort::review_version(graph, options); }};
}

}  // namespace onnxscope::dnnl
