#include "lib/targets/ort/release.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/check/inspection.hpp"
#include "lib/model/schema.hpp"
#include "lib/targets/ort/cpu/cpu.hpp"
#include "lib/targets/ort/cuda/cuda.hpp"
#include "lib/targets/ort/dml/dml.hpp"
#include "lib/targets/ort/rules.hpp"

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

int model_opset(const Model& model) {
  const auto found = model.opsets.find("");
  return found == model.opsets.end() ? 0 : found->second;
}

/// ONNX Runtime has schemas of its own, in ONNX's domain too. Each has a kernel on some provider.
bool is_own_operator(const Op& op) {
  const auto has_it = [&](const DataTable* table) { return lists_operator(*table, *op.node, op.opset); };
  return has_it(&cpu_table()) || has_it(&cuda::table()) || has_it(&dml::table());
}

void check_types(const Inspection& inspection, const Schema& schema) {
  const Op& op = inspection.op();
  for (size_t i = 0; i < op.inputs.size() && !schema.inputs.empty(); ++i) {
    if (op.inputs[i] == nullptr || op.inputs[i]->value.dtype == DataType::Unknown) continue;
    const Value& value = op.inputs[i]->value;
    const InputTypeRule& rule = schema.inputs[std::min(i, schema.inputs.size() - 1)];
    const Tensor* partner = rule.same_as_input >= 0 ? op.input(rule.same_as_input) : nullptr;
    if (!rule.types.contains(value.dtype, value.kind, value.present.has_value())) {
      inspection.report(kTypeError, Status::Rejected,
                        fmt::format("input {} is {}; {} accepts {} at opset {}", i, type_name(value), op.node->op,
                                    rule.types, op.opset),
                        fmt::format("Type Error: Type 'tensor({})' of input parameter is invalid", value.dtype));
    } else if (partner != nullptr && partner->value.dtype != DataType::Unknown && partner->value.dtype != value.dtype) {
      inspection.report(kTypeError, Status::Rejected,
                        fmt::format("inputs {} and {} must have one type, but are {} and {}", rule.same_as_input, i,
                                    partner->value.dtype, value.dtype),
                        fmt::format("Type Error: Type parameter of Optype ({}) bound to different types", op.node->op));
    }
  }
}

void check_schema(const Inspection& inspection) {
  const Op& op = inspection.op();
  const Node& node = *op.node;
  const Schema* schema = find_schema(node.domain, node.op, op.opset);
  if (schema != nullptr && !schema->is_deprecated) {
    if (!op.is_unanalyzed()) check_types(inspection, *schema);
  } else if (schema != nullptr && !op.is("GroupNormalization")) {  // ONNX Runtime keeps that one
    inspection.report(kUnknownOperator, Status::Rejected,
                      fmt::format("{} is deprecated from opset {}", node.op, schema->since),
                      fmt::format("Op registered for {} is deprecated in domain_version of {}", node.op, op.opset));
  } else if (schema == nullptr && !is_own_operator(op)) {
    inspection.report(
        kUnknownOperator, Status::Rejected, fmt::format("there is no {} at opset {}", node.qualified_op(), op.opset),
        node.domain.empty() ? fmt::format("No Op registered for {} with domain_version of {}", node.op, op.opset)
                            : fmt::format("{}:{}(-1) is not a registered function/op", node.domain, node.op));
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

std::vector<Finding> version_findings(const Model& model, const Release& release, std::string_view who) {
  std::vector<Finding> findings;
  if (const int64_t ir = model.ir_version; ir > release.newest_ir_version) {
    findings.push_back(
        {.rule = &kIrVersion,
         .status = Status::Rejected,
         .message = fmt::format("it has IR version {}, but {} supports up to {}", ir, who, release.newest_ir_version),
         .log = fmt::format("Unsupported model IR version: {}, max supported IR version: {}", ir,
                            release.newest_ir_version)});
  }
  if (const int opset = model_opset(model); opset > release.newest_opset) {
    findings.push_back(
        {.rule = &kOpset,
         .status = Status::Rejected,
         .message = fmt::format("it has opset {}, but {} supports up to {}", opset, who, release.newest_opset),
         .log = fmt::format("Current official support for domain ai.onnx is till opset {}", release.newest_opset)});
  }
  return findings;
}

void reject_newer_opset(CheckContext& context, const Release& release) {
  if (model_opset(context.graph.model()) <= release.newest_opset) return;
  for (const Op& op : context.graph.live_ops()) {
    if (op.node->domain.empty()) context.diagnostics.demote(op, Status::Rejected);
  }
}

void check_schemas(CheckContext& context) {
  for (const Op& op : context.graph.live_ops()) check_schema(Inspection(context, op));
}

}  // namespace onnxscope::ort
