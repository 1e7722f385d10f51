#include "lib/check/inspection.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace onnxscope {

Truth Inspection::decide(const Rule& rule, const Condition& condition) const {
  const bool is_decided = condition.is_true() || condition.is_false();
  return record(rule, is_decided ? condition : reduce(condition));
}

Truth Inspection::record(const Rule& rule, const Condition& reduced) const {
  if (reduced.is_true()) return Truth::Yes;
  if (reduced.is_false()) return Truth::No;
  if (!policy_.needs_fixed_sizes) {
    context_.diagnostics.limit_sizes(rule, reduced);
    return Truth::Unknown;
  }
  auto open = std::ranges::find(open_limits_, &rule, [](const auto& entry) { return entry.first; });
  if (open == open_limits_.end()) open = open_limits_.emplace(open, &rule, std::vector<Condition>());
  if (std::ranges::find(open->second, reduced) == open->second.end()) open->second.push_back(reduced);
  return Truth::Unknown;
}

void Inspection::report_open_limits() const {
  if (status() >= Status::Fallback) return;
  for (auto& [rule, conditions] : open_limits_) {
    context_.diagnostics.depend_on_sizes(op(), *rule, Condition::junction(Condition::Kind::All, std::move(conditions)));
  }
  open_limits_.clear();
}

std::string describe_inputs(const NodeView& node) {
  constexpr size_t kMaxInputsDescribed = 5;
  std::vector<std::string> inputs;
  for (const Tensor* tensor : node.op().inputs) {
    if (tensor != nullptr && inputs.size() < kMaxInputsDescribed) inputs.push_back(describe(tensor->value));
  }
  if (inputs.empty()) return "it has no inputs";
  return fmt::format("{} {}", inputs.size() == 1 ? "input is" : "inputs are", fmt::join(inputs, ", "));
}

std::string type_name(const Value& value) {
  if (value.kind == ValueKind::Map) return "map";
  std::string name(to_string(value.dtype));
  if (value.kind == ValueKind::Sequence) name = fmt::format("seq({})", name);
  return value.present ? fmt::format("optional({})", name) : name;
}

std::string to_string(const Attribute& attribute) {
  return std::visit(
      []<typename Kind>(const Kind& value) -> std::string {
        if constexpr (std::is_arithmetic_v<Kind> || std::is_same_v<Kind, std::string_view>) {
          return fmt::format("{}", value);
        } else if constexpr (std::ranges::range<Kind>) {
          return fmt::format("[{}]", fmt::join(value, ", "));
        } else {
          return {};
        }
      },
      attribute.value);
}

}  // namespace onnxscope
