#include "lib/targets/ort/release.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/targets/ort/cuda/cuda.hpp"
#include "lib/targets/ort/dml/dml.hpp"
#include "lib/check/inspection.hpp"
#include "lib/targets/ort/cpu/cpu.hpp"
#include "lib/targets/ort/rules.hpp"
#include "lib/model/schema.hpp"

namespace onnxscope::ort {
namespace {

struct Limits {
  int since_minor;
  int opset;
  int ir_version;
};

constexpr auto kLimits = std::to_array<Limits>({{6, 13, 7},
                                                {8, 14, 7},
                                                {9, 15, 8},
                                                {11, 16, 8},
                                                {12, 17, 8},
                                                {14, 18, 8},
                                                {15, 19, 9},
                                                {17, 20, 9},
                                                {18, 21, 10},
                                                {21, 22, 10},
                                                {23, 23, 11},
                                                {24, 25, 13},
                                                {25, 26, 13},
                                                {28, 27, 13}});

int model_opset(const RuntimeGraph& graph) {
  const auto found = graph.model().opsets.find("");
  return found == graph.model().opsets.end() ? 0 : found->second;
}

/// ONNX Runtime has schemas of its own, in ONNX's domain too. Each has a kernel on some provider.
bool is_own_operator(const Op& op) {
  const auto has_it = [&](const DataTable* table) { return lists_operator(*table, *op.node, op.opset); };
  return has_it(&cpu_table()) || has_it(&cuda::table()) || has_it(&dml::table());
}

void check_types(Op& op, const Schema& schema) {
  for (size_t i = 0; i < op.inputs.size() && !schema.inputs.empty(); ++i) {
    if (op.inputs[i] == nullptr || op.inputs[i]->value.dtype == DataType::Unknown) continue;
    const Value& value = op.inputs[i]->value;
    const InputTypeRule& rule = schema.inputs[std::min(i, schema.inputs.size() - 1)];
    const Tensor* partner = rule.same_as_input >= 0 ? op.input(rule.same_as_input) : nullptr;
    if (!rule.types.contains(value.dtype, value.kind, value.present.has_value())) {
      op.report(kTypeError, Status::Rejected,
                fmt::format("input {} is {}; {} takes {} at opset {}", i, type_name(value), op.node->op, rule.types,
                            op.opset),
                fmt::format("Type Error: Type 'tensor({})' of input parameter is invalid", value.dtype));
    } else if (partner != nullptr && partner->value.dtype != DataType::Unknown && partner->value.dtype != value.dtype) {
      op.report(kTypeError, Status::Rejected,
                fmt::format("inputs {} and {} must have one type, but are {} and {}", rule.same_as_input, i,
                            partner->value.dtype, value.dtype),
                fmt::format("Type Error: Type parameter of Optype ({}) bound to different types", op.node->op));
    }
  }
}

}  // namespace

Release Release::of(Version version) {
  const Version oldest{.major = 1, .minor = kLimits.front().since_minor};
  const Version nearest = std::clamp(version.release(), oldest, kNewest);
  const Limits& limits = *std::prev(std::ranges::upper_bound(kLimits, nearest.minor, {}, &Limits::since_minor));
  return {.version = nearest,
          .newest_opset = limits.opset,
          .newest_ir_version = limits.ir_version,
          .is_known = nearest == version.release()};
}

void check_file_versions(RuntimeGraph& graph, const Release& release, std::string_view who) {
  if (const int64_t ir = graph.model().ir_version; ir > release.newest_ir_version) {
    graph.report(
        kIrVersion, Status::Rejected,
        fmt::format("it has IR version {}, and {} takes up to {}", ir, who, release.newest_ir_version),
        fmt::format("Unsupported model IR version: {}, max supported IR version: {}", ir, release.newest_ir_version));
  }
  if (model_opset(graph) > release.newest_opset) {
    graph.report(kOpset, Status::Rejected,
                 fmt::format("it has opset {}, and {} takes up to {}", model_opset(graph), who, release.newest_opset),
                 fmt::format("Current official support for domain ai.onnx is till opset {}", release.newest_opset));
  }
}

void reject_newer_opset(RuntimeGraph& graph, const Release& release) {
  if (model_opset(graph) <= release.newest_opset) return;
  for (Op& op : graph.remaining()) {
    if (!op.node->domain.empty()) continue;
    op.status = Status::Rejected;
    std::erase_if(op.findings, [](const Finding& finding) { return finding.status < Status::Rejected; });
  }
}

void check_schema(Op& op) {
  const Node& node = *op.node;
  const Schema* schema = find_schema(node.domain, node.op, op.opset);
  if (schema != nullptr && !schema->is_deprecated) {
    check_types(op, *schema);
  } else if (schema != nullptr && !op.is("GroupNormalization")) {  // ONNX Runtime keeps that one
    op.report(kUnknownOperator, Status::Rejected, fmt::format("{} is deprecated from opset {}", node.op, schema->since),
              fmt::format("Op registered for {} is deprecated in domain_version of {}", node.op, op.opset));
  } else if (schema == nullptr && !is_own_operator(op)) {
    op.report(kUnknownOperator, Status::Rejected,
              fmt::format("there is no {} at opset {}", node.qualified_op(), op.opset),
              node.domain.empty() ? fmt::format("No Op registered for {} with domain_version of {}", node.op, op.opset)
                                  : fmt::format("{}:{}(-1) is not a registered function/op", node.domain, node.op));
  }
}

}  // namespace onnxscope::ort
