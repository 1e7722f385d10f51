#include "lib/targets/hlsl/hlsl.hpp"

#include <algorithm>

#include "lib/check/expansion.hpp"
#include "lib/targets/hlsl/engine.hpp"
#include "lib/targets/hlsl/rules.hpp"
#include "lib/targets/ort/optimizer/optimizer.hpp"
#include "lib/targets/ort/cpu/cpu.hpp"
#include "lib/targets/ort/release.hpp"

namespace onnxscope::hlsl {
namespace {

constexpr Version kOldest = {.major = 5, .minor = 3};
constexpr Version kNewest = {.major = 5, .minor = 8};
/// The ONNX Runtime that the importer optimises with.
constexpr Version kImporter = {.major = 1, .minor = 14};

void check_versions(RuntimeGraph& graph, const Engine& engine, bool is_optimized) {
  const ort::Release release = ort::Release::of(kImporter);
  const size_t before = graph.findings.size();
  ort::check_file_versions(graph, release, "the importer of 5.4 and 5.5");
  if (is_optimized && engine.since(4) && !engine.since(6)) {
    ort::reject_newer_opset(graph, release);
    return;
  }
  for (Finding& finding : std::span(graph.findings).subspan(before)) {
    finding.rule = &kUnknownVersion;
    finding.status = Status::Uncertain;
    finding.message +=
        is_optimized ? "; the limit of this engine is not known" : "; without its optimiser it may take more";
  }
}

class Importer {
 public:
  Importer(const TargetOptions& options, bool is_optimized)
      : engine_(options),
        uses_textures_(options.storage == "texture"),
        is_optimized_(is_optimized),
        cpu_(ort::cpu_kernels(kImporter)),
        expander_([this](RuntimeGraph& body) { place(body); }) {}

  bool has_cpu_kernel(const Op& op) { return cpu_.find(op) != nullptr; }

  void place(RuntimeGraph& graph) {
    for (Op& op : graph.remaining()) {
      const Inspection at(op, graph);
      if (op.status == Status::Supported) place_op(at);
      // What follows from a refused node's result is judged as if that were mended.
      const bool is_constant = op.status == Status::Host || (op.status == Status::Rejected && op.is_data_independent());
      for (const Tensor* output : op.outputs) {
        if (is_constant && output != nullptr) graph.make_constant(output);
      }
    }
  }

 private:
  void place_op(const Inspection& at) {
    Op& op = at.op();
    const DataTable::Row* row = engine_.find(at.node());
    if (row == nullptr) {
      expand(at);
      return;
    }
    validate(at, *row, engine_);
    if (op.is_blank() || op.status == Status::Rejected) return;
    if (op.is("Constant")) at.graph().fold(op);
    at.guarded([&] {
      if (op.status == Status::Supported && is_evaluated_on_cpu(at)) op.status = Status::Host;
      if (is_on_target(op.status)) check_limits(at);
    });
  }

  /// The optimiser writes out an operator that the CPU has no kernel for.
  void expand(const Inspection& at) {
    const bool may_expand = is_optimized_ && !at.op().is_blank() && !at.node().has_bodies() && at.op().opset <= 18 &&
                            cpu_.find(at.op(), ort::Kernels::Float16::AsFloat) == nullptr;
    const Expansion* body = may_expand ? expander_.expand(at.op(), at.graph()) : nullptr;
    if (body == nullptr) {
      refuse_unregistered(at, engine_);
    } else if (body->status > Status::Supported) {
      at.op().report(kOperator, body->status,
                     fmt::format("{} is replaced by its body, in which {} is {}: {}", at.node().op, body->op,
                                 to_string(body->status), body->message),
                     body->log);
    }
  }

  void check_limits(const Inspection& at) const {
    check_window(at, engine_);
    check_dispatch(at, engine_);
    for_each_tensor(at.op(), [&](const Tensor& tensor) {
      const Op* producer = at.graph().producer(&tensor);
      if (producer != nullptr && producer != &at.op() && is_on_target(producer->status)) return;  // checked there
      check_buffer(at, tensor);
      if (uses_textures_ && !at.graph().is_constant(&tensor)) check_texture(at, tensor);
    });
  }

  Engine engine_;
  bool uses_textures_;
  bool is_optimized_;
  ort::Kernels cpu_;
  Expander expander_;
};

void place(RuntimeGraph& graph, const TargetOptions& options) {
  const Engine engine(options);
  const bool is_optimized = check_file(graph, engine);
  Importer importer(options, is_optimized);
  if (is_optimized) {
    std::ranges::for_each(graph.remaining(), ort::check_schema);
    optimizer::optimize(
        graph, {.version = kImporter, .has_cpu_kernel = [&](const Op& op) { return importer.has_cpu_kernel(op); }});
  } else {
    for (Op& op : graph.ops()) {
      if (op.is_call) refuse_unregistered(Inspection(op, graph), engine);
    }
  }
  importer.place(graph);
  check_versions(graph, engine, is_optimized);
}

void review(RuntimeGraph& graph, const TargetOptions& options) {
  const Engine engine(options);
  if (engine.is_covered) return;
  graph.doubt_everything();
  graph.report(kUnknownVersion, Status::Uncertain,
               fmt::format("there are no rules for Unreal Engine {}; those of 5.{} are shown", options.runtime_version,
                           engine.version.minor));
}

std::string describe(TargetOptions& options) {
  return fmt::format("Unreal Engine {}'s HLSL runtime{}{}", options.runtime_version,
                     options.device == "mac" ? " on Mac" : "", options.storage == "texture" ? ", in textures" : "");
}

}  // namespace

const DataTable& table() {
  static const DataTable kTable(
#include "lib/targets/hlsl/operators.tsv.inc"
  );
  return kTable;
}

Engine::Engine(const TargetOptions& options) : is_mac(options.device == "mac") {
  const Version given = Version::parse(options.runtime_version).release();
  version = std::clamp(given, kOldest, kNewest);
  is_covered = version == given;
}

const DataTable::Row* Engine::find(const Node& node) const {
  const auto rows = table().rows(node.op);
  const auto found = std::ranges::find_if(rows, [&](const DataTable::Row& row) {
    const auto minor = [&](std::string_view column) { return leading_number(row[column].substr(2)); };
    return minor("engine_min") <= version.minor && version.minor <= minor("engine_max");
  });
  if (found == rows.end() || !node.domain.empty()) return nullptr;
  return is_mac && (*found)["restrictions"].starts_with("import: not registered on Mac") ? nullptr : &*found;
}

Runtime runtime() {
  return {.name = "hlsl",
          .summary = "Unreal Engine's NNERuntimeRDGHlsl",
          .versions = "5.3 to 5.8",
          .default_version = "5.5",
          .devices = {"windows", "mac"},
          .storages = {"buffer", "texture"},
          .rules = kRules,
          .describe = describe,
          .place = place,
          .review = review};
}

}  // namespace onnxscope::hlsl
