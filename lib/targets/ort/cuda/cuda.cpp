#include "lib/targets/ort/cuda/cuda.hpp"

#include <fmt/ranges.h>

#include <array>

#include "lib/targets/ort/provider.hpp"

namespace onnxscope::cuda {
namespace {

constexpr Rule kVeto = {
    .id = "cuda/veto",
    .title = "CUDA has a kernel, but not for these attributes",
    .evidence = Evidence::Source,
    .why = "The provider leaves a node to the CPU if cuDNN or its own kernel cannot express it.",
    .remedy = "Change the attribute that the message names. For ConvTranspose, pad evenly and Slice the result.",
    .source = "ONNX Runtime, onnxruntime/core/providers/cuda/cuda_execution_provider.cc",
};

constexpr std::array kRules = {&kVeto};

/// The arguments are those of one direction.
Outcome activations(const NodeView& node, Arguments wanted) {
  const std::vector<std::string_view> given = node.node().texts("activations");
  bool are_wanted = true;
  for (size_t i = 0; i < given.size(); ++i) are_wanted = are_wanted && given[i] == wanted[i % wanted.size()].text;
  return expect(are_wanted, "the activations are {}, but must be {}", fmt::join(given, ", "), fmt::join(wanted, ", "));
}

const Predicates& predicates() {
  static const Predicates kPredicates = {{"activations", {Parameter::Name}, activations, true}};
  return kPredicates;
}

void place(CheckContext& context, const TargetOptions& options) {
  ort::TableProvider provider(table(), "CUDA", kVeto, options);
  ort::place(context, provider, ort::Release::of(options), options);
}

void review(CheckContext& context, const TargetOptions& options) {
  ort::review_host_work(context);
  ort::review_version(context, options);
}

}  // namespace

const DataTable& table() {
  static const DataTable kTable(
#include "lib/targets/ort/cuda/kernels.tsv.inc"
      , ort::kernel_columns(&predicates()));
  return kTable;
}

Runtime runtime() {
  return ort::provider_runtime(
      {.name = "cuda",
       .summary = "ONNX Runtime's CUDA provider",
       .fallback_device = "CPU",
       .rules = kRules,
       .table = table,
       .predicates = predicates,
       .describe = [](TargetOptions& options) { return "ONNX Runtime " + options.runtime_version + " with CUDA"; },
       .place = place,
       .review = review});
}

}  // namespace onnxscope::cuda
