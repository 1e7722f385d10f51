#include "lib/targets/ort/provider.hpp"

#include <algorithm>

#include "lib/check/expansion.hpp"
#include "lib/targets/ort/optimizer/optimizer.hpp"
#include "lib/targets/ort/cpu/cpu.hpp"
#include "lib/targets/ort/rules.hpp"
#include "lib/check/target.hpp"
#include "lib/model/schema.hpp"

namespace onnxscope::ort {
namespace {

bool has_unknown_type(const Op& op) {
  const auto is_unknown = [](const Tensor* input) {
    return input != nullptr && input->value.kind == ValueKind::Tensor && input->value.dtype == DataType::Unknown &&
           input->value.present != Truth::No;
  };
  return std::ranges::any_of(op.inputs, is_unknown);
}

bool can_run_in_float(const Op& op) {
  const auto is_half = [](const Tensor* input) { return input != nullptr && input->value.dtype == DataType::Float16; };
  return std::ranges::any_of(op.inputs, is_half) && !op.node->has_bodies();
}

class Placer {
 public:
  Placer(Provider& provider, const Release& release)
      : provider_(provider),
        cpu_(cpu_kernels(release.version)),
        expander_([this](RuntimeGraph& body) { place(body); }) {}

  bool has_cpu_kernel(const Op& op) { return cpu_.find(op) != nullptr; }

  void place(RuntimeGraph& graph) {
    Claims claims(graph.ops().size());
    for (Op& op : graph.remaining()) {
      const Inspection at(op, graph);
      if (op.status == Status::Supported) at.guarded([&] { claims[op.index] = provider_.claim(at); });
    }
    provider_.adjust(graph, claims);
    for (Op& op : graph.remaining()) {
      if (op.status == Status::Supported) settle(Inspection(op, graph), claims[op.index]);
    }
  }

 private:
  void settle(const Inspection& at, const Claim& claim) {
    Op& op = at.op();
    if (claim.stays_on_host && !claim.refusal && has_cpu_kernel(op)) {
      op.status = Status::Host;
    } else if (claim.refusal || claim.stays_on_host) {
      place_elsewhere(at, claim.refusal.value_or(Refusal{.rule = &kHostArithmetic, .why = "it is shape arithmetic"}));
    } else {
      if (claim.kernel != nullptr) op.host_inputs = claim.kernel->host_inputs;
      if (claim.kernel != nullptr) op.host_outputs = claim.kernel->host_outputs;
      if (has_unknown_type(op)) at.doubt(kUndecided, "the type of one of its inputs is not known");
      if (!op.is_blank()) at.guarded([&] { provider_.check_taken(at, claim.kernel); });
    }
  }

  /// A CPU kernel wins over the function body, and that over a CPU kernel in float.
  void place_elsewhere(const Inspection& at, const Refusal& refusal) {
    Op& op = at.op();
    const std::string why = op.members.empty() ? refusal.why
                                               : fmt::format("it is fused with {} more into {}; {}", op.members.size(),
                                                             op.node->op, refusal.why);
    const bool has_kernel = has_cpu_kernel(op);
    if (const Expansion* body = has_kernel ? nullptr : expander_.expand(op, at.graph())) {
      const std::string outcome =
          body->op.empty() ? ""
                           : fmt::format(", in which {} is {}: {}", body->op, to_string(body->status), body->message);
      op.report(kExpanded, body->status, fmt::format("{} runs as its body{}", op.node->op, outcome), body->log);
    } else if (!has_kernel && (!can_run_in_float(op) || cpu_.find(op, Kernels::Float16::AsFloat) == nullptr)) {
      reject(op, refusal, why);
    } else if (provider_.is_cpu()) {
      at.note(kFloat16Casts, fmt::format("{} has no kernel for float16", op.node->op));
    } else {
      op.report(*refusal.rule, Status::Fallback, why, "Node(s) placed on [CPUExecutionProvider]");
    }
  }

  void reject(Op& op, const Refusal& refusal, const std::string& why) {
    const Schema* schema = find_schema(op.node->domain, op.node->op, op.opset);
    const int since = schema != nullptr ? schema->since : 1;
    op.report(*refusal.rule, Status::Rejected, provider_.is_cpu() ? why : why + "; nor can the CPU run it",
              can_run_in_float(op) ? fmt::format("Failed to find kernel for {}({})", op.node->qualified_op(), since)
                                   : fmt::format("Could not find an implementation for {}({}) node with name '{}'",
                                                 op.node->op, since, op.node->name));
  }

  Provider& provider_;
  Kernels cpu_;
  Expander expander_;
};

}  // namespace

void place(RuntimeGraph& graph, Provider& provider, const Release& release, const TargetOptions& options) {
  check_file_versions(graph, release, fmt::format("ONNX Runtime {}.{}", release.version.major, release.version.minor));
  std::ranges::for_each(graph.remaining(), check_schema);
  Placer placer(provider, release);
  optimizer::optimize(
      graph, {.version = release.version, .has_cpu_kernel = [&](const Op& op) { return placer.has_cpu_kernel(op); }});
  placer.place(graph);
  for (Op& op : graph.remaining()) {
    if (op.status != Status::Rejected || !is_plugin(*op.node, options)) continue;
    op.findings.clear();
    op.status = Status::Supported;
    if (!provider.is_cpu())
      op.report(kPlugin, Status::Uncertain, fmt::format("{} is a plugin", op.node->qualified_op()));
  }
  reject_newer_opset(graph, release);
}

void review_version(RuntimeGraph& graph, const TargetOptions& options, Version table_since) {
  const Release release = Release::of(Version::parse(options.runtime_version));
  if (!release.is_known) {
    graph.doubt_everything();
    graph.report(kUnknownVersion, Status::Uncertain,
                 fmt::format("there are no rules for ONNX Runtime {}; those of {}.{} are shown",
                             options.runtime_version, release.version.major, release.version.minor));
  } else if (release.version < table_since) {
    graph.report(kNearestTable, Status::Supported,
                 fmt::format("ONNX Runtime {} is checked with the table of {}.{}, up to its own opset {}",
                             options.runtime_version, table_since.major, table_since.minor, release.newest_opset));
  }
}

}  // namespace onnxscope::ort
