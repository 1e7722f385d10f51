// A node against its row of operators.tsv.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "lib/targets/hlsl/engine.hpp"
#include "lib/targets/hlsl/restrictions.hpp"
#include "lib/targets/hlsl/rules.hpp"
#include "lib/model/schema.hpp"

namespace onnxscope::hlsl {
namespace {

using At = const Inspection&;

/// How a restriction in the table begins.
struct Stage {
  std::string_view name;
  const Rule* rule;
  Status status;
  std::string_view consequence;
};

constexpr auto kStages = std::to_array<Stage>({
    {"import", &kRestriction, Status::Rejected, "fails at import"},
    {"instance", &kRestriction, Status::Rejected, "fails in CreateModelInstanceRDG"},
    {"shapes", &kRestriction, Status::Rejected, "fails in SetInputTensorShapes"},
    {"run", &kRestriction, Status::Rejected, "fails in EnqueueRDG"},
    {"import?", &kRestriction, Status::Uncertain, "may fail at import"},
    {"run?", &kRestriction, Status::Uncertain, "may fail in EnqueueRDG"},
    {"wrong", &kWrongResult, Status::Uncertain, "may be wrong"},
    {"wrong?", &kWrongResult, Status::Supported, "may be wrong"},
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

void check_attributes(At at, std::string_view list) {
  if (list == "unchecked") return;
  const int version = since_version(at.op());
  std::vector<std::string_view> names;
  for (const std::string_view entry : split(list, ",")) {
    const Accepted accepted(entry);
    if (version < accepted.first || version > accepted.last) continue;
    names.push_back(accepted.name);
    if (accepted.is_required && at.node().find(accepted.name) == nullptr) {
      at.reject(kAttribute, fmt::format("it lacks {}, and fails at import", accepted.name),
                fmt::format("Required attribute '{}' not found.", accepted.name));
    }
  }
  for (const Attribute& attribute : at.node().attributes) {
    if (std::ranges::find(names, attribute.name) != names.end()) continue;
    const std::string accepted = names.empty() ? "none" : fmt::format("only {}", fmt::join(names, ", "));
    at.reject(kAttribute,
              fmt::format("it has {}, and fails at import; {} takes {}", attribute.name, at.node().op, accepted),
              fmt::format("Found unsupported attribute '{}'.", attribute.name));
  }
}

void warn_of_wide_attributes(At at) {
  const auto is_wide = [](int64_t value) { return value < INT32_MIN || value > INT32_MAX; };
  for (const Attribute& attribute : at.node().attributes) {
    const auto* list = std::get_if<std::vector<int64_t>>(&attribute.value);
    if (list == nullptr || std::ranges::none_of(*list, is_wide)) continue;
    at.note(kWrongResult, fmt::format("{} is {}, which is narrowed to 32 bits", attribute.name, to_string(attribute)));
  }
}

void check_types(At at, std::string_view list) {
  if (list == "unchecked" || list.empty()) return;
  const std::vector<std::string_view> groups = split(list, ";");
  for (size_t i = 0; i < at.op().inputs.size(); ++i) {
    if (!at.has_input(i)) continue;
    const Value& value = at.op().input(i)->value;
    const TypeSet types = TypeSet::parse(groups[std::min(i, groups.size() - 1)]);
    if (value.dtype == DataType::Unknown) {
      at.doubt(kUndecided, "the type of one of its inputs is not known");
    } else if (!types.contains(value.dtype, value.kind, value.present.has_value())) {
      at.reject(
          kType,
          fmt::format("input {} is {}, and fails at import; {} takes {}", i, type_name(value), at.node().op, types),
          fmt::format("Input at index '{}' is of type '{}' witch is not supported for that input.", i, value.dtype));
      return;
    }
  }
}

void check_constant_inputs(At at, std::string_view list) {
  const auto positions = split(list, ",");
  for (size_t i = 0; i < at.op().inputs.size() && !list.empty(); ++i) {
    const bool must = list == "all" || std::ranges::find(positions, std::to_string(i)) != positions.end();
    if (!must || !at.has_input(i) || at.is_constant(i)) continue;
    at.reject(kConstantInput, fmt::format("input {} is computed on the GPU, so it fails in SetInputTensorShapes", i),
              "Could not deduce tensor shapes for this model during shape inference");
    return;
  }
}

void check_restriction(At at, std::string_view entry) {
  const size_t colon = entry.find(": ");
  const Stage& stage = *std::ranges::find(kStages, entry.substr(0, colon), &Stage::name);
  const std::string_view text = entry.substr(colon + 2);
  const auto actual = violation(at, find_restriction(restrictions(), text), *stage.rule);
  if (!actual) return;
  std::string log;
  if (stage.name == "instance")
    log = fmt::format("Error initializing operator: Onnx:{}:{}", at.node().op, since_version(at.op()));
  at.op().report(*stage.rule, stage.status, fmt::format("{}; it {}: {}", *actual, stage.consequence, text), log);
}

}  // namespace

void refuse_unregistered(const Inspection& at, const Engine& engine) {
  const bool comes_later = !table().rows(at.node().op).empty() && at.node().domain.empty();
  const std::string_view elsewhere = engine.is_mac && engine.since(5) ? " on Mac" : "; 5.5 has it";
  at.reject(
      kOperator,
      fmt::format("it fails at import, as there is no {}{}", at.node().qualified_op(), comes_later ? elsewhere : ""),
      at.node().domain.empty() ? not_registered(at.op(), engine)
                               : fmt::format("No OpSchema found for operator {}", at.node().op));
}

void validate(const Inspection& at, const DataTable::Row& row, const Engine& engine) {
  if (row["status"] == "unknown") {
    at.doubt(kUnknownVersion, fmt::format("5.3 registers {}, but its rules there are not known", at.node().op));
    return;
  }
  const auto versions = split(row["since_versions"], ",");
  const std::string version = std::to_string(since_version(at.op()));
  if (versions.front() != "any" && std::ranges::find(versions, version) == versions.end()) {
    at.reject(kOperatorVersion,
              fmt::format("opset {} selects {}-{}, which fails at import; the opsets that work are {}", at.op().opset,
                          at.node().op, version, row["opsets_7_to_18"]),
              not_registered(at.op(), engine));
    return;
  }
  check_attributes(at, row["attrs_accepted"]);
  check_types(at, row["input_types"]);
  if (at.op().status == Status::Rejected || at.op().is_blank()) return;
  warn_of_wide_attributes(at);
  check_constant_inputs(at, row["const_inputs"]);
  for (const std::string_view entry : split(row["restrictions"], " | ")) {
    at.guarded([&] { check_restriction(at, entry); });
  }
}

}  // namespace onnxscope::hlsl
