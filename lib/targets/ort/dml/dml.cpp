#include "lib/targets/ort/dml/dml.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "lib/targets/ort/dml/checks.hpp"
#include "lib/targets/ort/dml/rules.hpp"
#include "lib/infer/annotations.hpp"

namespace onnxscope::dml {
namespace {

// The table has not changed since.
constexpr Version kTableSince = {.major = 1, .minor = 21};

class DirectMl : public ort::Provider {
 public:
  explicit DirectMl(Version version) : kernels_(table(), "DirectML", version) {}

  ort::Claim claim(const Inspection& at) override {
    const ort::Kernel* kernel = kernels_.find(at.op());
    if (kernel == nullptr) return {.refusal = kernels_.why_not(at.op())};
    return {.kernel = kernel, .refusal = veto(at, *kernel)};
  }

  void adjust(RuntimeGraph& graph, ort::Claims& claims) override { ort::keep_shapes_on_host(graph, claims); }

  void check_taken(const Inspection& at, const ort::Kernel* kernel) override {
    check_limits(at, *kernel);
    check_hazards(at);
  }

 private:
  ort::Kernels kernels_;
};

Condition has_sizes(const Shape& shape, const std::vector<DeclaredDim>& stated) {
  if (shape.rank() != std::ssize(stated)) return false;
  Condition all;
  for (int64_t axis = 0; axis < shape.rank(); ++axis) {
    if (stated[axis].size.value_or(-1) >= 0) all = all && equal(shape[axis], *stated[axis].size);
  }
  return all;
}

void reject_stale_shapes(RuntimeGraph& graph) {
  for (const auto& [tensor, stated] : stale_annotations(graph.analysis())) {
    Op* op = graph.producer(tensor);
    if (op == nullptr || !is_on_target(op->status) || !stated->shape || !tensor->value.shape) continue;
    const Condition agrees = has_sizes(*tensor->value.shape, *stated->shape);
    if (!Inspection(*op, graph).breaks(kStaleShape, agrees)) continue;
    op->report(kStaleShape, Status::Rejected,
               fmt::format("its output is {}, but the file records {}", describe(tensor->value), to_string(*stated)),
               "InferAndVerifyOutputSizes: 80070057 The parameter is incorrect");
  }
}

void place(RuntimeGraph& graph, const TargetOptions& options) {
  const auto release = ort::Release::of(Version::parse(options.runtime_version));
  DirectMl provider(release.version);
  ort::place(graph, provider, release, options);
  reject_stale_shapes(graph);
}

void note_device_types(RuntimeGraph& graph) {
  std::set<DataType> types;
  for (const Op& op : graph.remaining()) {
    if (!is_on_target(op.status)) continue;
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      const DataType dtype =
          op.inputs[i] == nullptr || has_bit(op.host_inputs, i) ? DataType::Unknown : op.inputs[i]->value.dtype;
      if (bit_width(dtype) == 64 || bit_width(dtype) == 4 || dtype == DataType::Float16) types.insert(dtype);
    }
  }
  if (!types.empty())
    graph.report(kDeviceType, Status::Supported, fmt::format("it computes on {}", fmt::join(types, ", ")));
}

/// Empty if it can be fused.
std::string_view why_not_fused(const Op& op, const ort::Kernel& kernel, const RuntimeGraph& graph,
                               bool has_dynamic_input) {
  if (kernel.fusable == "no" || (kernel.fusable == "inputs==2" && op.inputs.size() != 2))
    return "an operator that is never fused";
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    if (op.inputs[i] != nullptr && has_bit(kernel.host_inputs, i) && !graph.is_constant(op.inputs[i])) {
      return "a shape-like input that is computed";
    }
  }
  bool is_static = !has_dynamic_input || !graph.analysis().has_given_sizes;
  for_each_tensor(op, [&](const Tensor& tensor) {
    is_static = is_static && tensor.value.shape && std::ranges::all_of(*tensor.value.shape, &Dim::is_constant);
  });
  return is_static ? "" : "a shape that is dynamic in the file";
}

void note_fusion(RuntimeGraph& graph, const TargetOptions& options) {
  auto ops = graph.remaining();
  if (const auto flow = std::ranges::find_if(ops, [](const Op& op) { return op.node->has_bodies(); });
      flow != ops.end()) {
    graph.report(kFusion, Status::Supported,
                 fmt::format("{} ({}) turns fusion off for its whole graph, and rules out graph capture", path(*flow),
                             flow->node->op));
    return;
  }
  const bool has_dynamic_input = std::ranges::any_of(graph.model().graph.inputs, [](const Declaration& input) {
    const auto is_open = [](const DeclaredDim& dim) { return dim.size.value_or(-1) < 0; };
    return !input.type.shape || std::ranges::any_of(*input.type.shape, is_open);
  });
  ort::Kernels kernels(table(), "DirectML", Version::parse(options.runtime_version));
  std::map<std::string_view, size_t> causes;
  for (const Op& op : ops) {
    const ort::Kernel* kernel = is_on_target(op.status) ? kernels.find(op) : nullptr;
    if (kernel != nullptr) ++causes[why_not_fused(op, *kernel, graph, has_dynamic_input)];
  }
  causes.erase("");
  std::vector<std::string> parts;
  for (const auto& [cause, count] : causes) parts.push_back(fmt::format("{} for {}", count, cause));
  if (!parts.empty())
    graph.report(kFusion, Status::Supported, fmt::format("nodes left out: {}", fmt::join(parts, "; ")));
}

void review(RuntimeGraph& graph, const TargetOptions& options) {
  if (std::ranges::count(graph.ops(), Status::Rejected, &Op::status) == 0) {
    ort::review_host_work(graph);
    note_device_types(graph);
    note_fusion(graph, options);
  }
  ort::review_version(graph, options, kTableSince);
}

}  // namespace

const DataTable& table() {
  static const DataTable kTable(
#include "lib/targets/ort/dml/kernels.tsv.inc"
  );
  return kTable;
}

Runtime runtime() {
  return {
      .name = "dml",
      .summary = "ONNX Runtime's DirectML provider, on Windows",
      .versions = "1.6 to 1.30",
      .default_version = "1.30",
      .has_plugins = true,
      .fallback_device = "CPU",
      .rules = kRules,
      .describe = [](TargetOptions& options) { return "ONNX Runtime " + options.runtime_version + " with DirectML"; },
      .place = place,
      .review = review};
}

}  // namespace onnxscope::dml
