// A node against its row of operators.tsv.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "lib/model/schema.hpp"
#include "lib/targets/hlsl/engine.hpp"
#include "lib/targets/hlsl/rules.hpp"

namespace onnxscope::hlsl {
namespace {

/// What the label of a requirement in the table means. A question mark says that the outcome is not certain.
struct Stage {
  std::string_view name;
  const Rule* rule;
  Status status;
  std::string_view consequence;
};

constexpr auto kStages = std::to_array<Stage>({
    {"import", &kRestriction, Status::Rejected, "it fails at import"},
    {"instance", &kRestriction, Status::Rejected, "it fails in CreateModelInstanceRDG"},
    {"shapes", &kRestriction, Status::Rejected, "it fails in SetInputTensorShapes"},
    {"run", &kRestriction, Status::Rejected, "it fails in EnqueueRDG"},
    {"import?", &kRestriction, Status::Uncertain, "it may fail at import"},
    {"run?", &kRestriction, Status::Uncertain, "it may fail in EnqueueRDG"},
    {"wrong", &kWrongResult, Status::Uncertain, "its result may be wrong"},
    {"wrong?", &kWrongResult, Status::Supported, "its result may be wrong"},
});

int since_version(const Op& op) {
  const Schema* schema = find_schema(op.node->domain, op.node->op, op.opset);
  return schema != nullptr ? schema->since : op.opset;
}

std::string not_registered(const Op& op, const Engine& engine) {
  return fmt::format("{}Operator: Onnx:{}:{} is not registered", engine.since(5) ? "" : "RDG ML", op.node->op,
                     since_version(op));
}

/// An entry of the column attrs_accepted: "pads!@2-11".
struct Accepted {
  explicit Accepted(std::string_view entry)
      : name(entry.substr(0, entry.find_first_of("!@"))), is_required(entry.find('!') != std::string_view::npos) {
    if (const size_t at = entry.find('@'); at != std::string_view::npos) {
      first = leading_number(entry.substr(at + 1));
      last = leading_number(entry.substr(entry.find_last_of("@-") + 1));
    }
  }

  std::string_view name;
  bool is_required = false;
  int first = 0;
  int last = INT32_MAX;
};

void check_attributes(const Inspection& node, std::string_view list) {
  if (list == "unchecked") return;
  const int version = since_version(node.op());
  std::vector<std::string_view> names;
  for (const std::string_view entry : split(list, ",")) {
    const Accepted accepted(entry);
    if (version < accepted.first || version > accepted.last) continue;
    names.push_back(accepted.name);
    if (accepted.is_required && node.node().find(accepted.name) == nullptr) {
      node.refuse({kAttribute, fmt::format("Required attribute '{}' not found.", accepted.name)},
                  fmt::format("it lacks {}, and fails at import", accepted.name));
    }
  }
  for (const Attribute& attribute : node.node().attributes) {
    if (std::ranges::find(names, attribute.name) != names.end()) continue;
    const std::string accepted = names.empty() ? "none" : fmt::format("only {}", fmt::join(names, ", "));
    node.refuse({kAttribute, fmt::format("Found unsupported attribute '{}'.", attribute.name)},
                fmt::format("it has {}, and fails at import; {} accepts {}", attribute.name, node.node().op, accepted));
  }
}

void warn_of_wide_attributes(const Inspection& node) {
  const auto is_wide = [](int64_t value) { return value < INT32_MIN || value > INT32_MAX; };
  for (const Attribute& attribute : node.node().attributes) {
    const auto* list = std::get_if<std::vector<int64_t>>(&attribute.value);
    if (list == nullptr || std::ranges::none_of(*list, is_wide)) continue;
    node.note(kWrongResult,
              fmt::format("{} is {}, which is narrowed to 32 bits", attribute.name, to_string(attribute)));
  }
}

void check_types(const Inspection& node, std::string_view list) {
  if (list == "unchecked" || list.empty()) return;
  const std::vector<std::string_view> groups = split(list, ";");
  for (size_t i = 0; i < node.op().inputs.size(); ++i) {
    if (!node.has_input(i)) continue;
    const Value& value = node.input(i)->value;
    const TypeSet types = TypeSet::parse(groups[std::min(i, groups.size() - 1)]);
    if (value.dtype == DataType::Unknown) {
      node.doubt(kUndecided, "the type of one of its inputs is not known");
    } else if (!types.contains(value.dtype, value.kind, value.present.has_value())) {
      node.refuse({kType, fmt::format("Input at index '{}' is of type '{}' witch is not supported for that input.", i,
                                      value.dtype)},
                  fmt::format("input {} is {}, and fails at import; {} accepts {}", i, type_name(value), node.node().op,
                              types));
      return;
    }
  }
}

void check_constant_inputs(const Inspection& node, std::string_view list) {
  const auto positions = split(list, ",");
  for (size_t i = 0; i < node.op().inputs.size() && !list.empty(); ++i) {
    const bool must = list == "all" || std::ranges::find(positions, std::to_string(i)) != positions.end();
    if (!must || !node.has_input(i) || node.is_constant(i)) continue;
    node.refuse({kConstantInput, "Could not deduce tensor shapes for this model during shape inference"},
                fmt::format("input {} is computed on the GPU, so it fails in SetInputTensorShapes", i));
    return;
  }
}

void check_requirement(const Inspection& node, const Requirement& requirement) {
  const Stage& stage = *std::ranges::find(kStages, requirement.label, &Stage::name);
  const auto message = requirement.violation(node, *stage.rule);
  if (!message) return;
  std::string log;
  if (stage.name == "instance")
    log = fmt::format("Error initializing operator: Onnx:{}:{}", node.node().op, since_version(node.op()));
  node.report(*stage.rule, stage.status, fmt::format("{}: {}", stage.consequence, *message), log);
}

}  // namespace

std::vector<std::string_view> stage_labels() {
  std::vector<std::string_view> labels;
  for (const Stage& stage : kStages) labels.push_back(stage.name);
  return labels;
}

void refuse_unregistered(const Inspection& node, const Engine& engine) {
  const bool comes_later = !table().rows(node.node().op).empty() && node.node().domain.empty();
  const std::string_view elsewhere = engine.is_mac && engine.since(5) ? " on Mac" : "; 5.5 does";
  node.refuse(
      {kOperator, node.node().domain.empty() ? not_registered(node.op(), engine)
                                             : fmt::format("No OpSchema found for operator {}", node.node().op)},
      fmt::format("it fails at import, because the runtime does not support {}{}", node.node().qualified_op(),
                  comes_later ? elsewhere : ""));
}

void validate(const Inspection& node, const DataTable::Row& row, const Engine& engine) {
  if (row["status"] == "unknown") {
    node.doubt(kUnknownVersion, fmt::format("5.3 registers {}, but its rules there are not known", node.node().op));
    return;
  }
  const auto versions = split(row["since_versions"], ",");
  const std::string version = std::to_string(since_version(node.op()));
  if (versions.front() != "any" && std::ranges::find(versions, version) == versions.end()) {
    node.refuse({kOperatorVersion, not_registered(node.op(), engine)},
                fmt::format("opset {} selects {}-{}, which fails at import; the supported opsets are {}", node.opset(),
                            node.node().op, version, row["opsets_7_to_18"]));
    return;
  }
  check_attributes(node, row["attrs_accepted"]);
  if (!node.op().is_unanalyzed()) check_types(node, row["input_types"]);
  if (node.status() == Status::Rejected || node.op().is_unanalyzed()) return;
  warn_of_wide_attributes(node);
  check_constant_inputs(node, row["const_inputs"]);
  for (const Requirement& requirement : row.requirements("requires")) {
    node.guarded([&] { check_requirement(node, requirement); });
  }
}

}  // namespace onnxscope::hlsl
