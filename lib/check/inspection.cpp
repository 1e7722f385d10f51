#include "lib/check/inspection.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace onnxscope {
namespace {

constexpr size_t kMaxInputsDescribed = 5;

bool has_word(std::string_view text, std::string_view word) {
  const auto is_letter = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) return true;
  }
  return false;
}

}  // namespace

const Shape& Inspection::shape_of(const Tensor* tensor) {
  if (tensor == nullptr || !tensor->value.shape) throw std::bad_optional_access();
  return *tensor->value.shape;
}

size_t Inspection::output_count() const {
  return op_.outputs.size() - std::ranges::count(op_.outputs, nullptr);
}

std::vector<double> Inspection::list(std::string_view attribute, size_t index) const {
  const Attribute* given = node().find(attribute);
  if (given == nullptr) return has_input(index) ? numbers(index).value() : std::vector<double>();
  if (const auto* reals = std::get_if<std::vector<float>>(&given->value)) return {reals->begin(), reals->end()};
  const std::vector<int64_t> integers = node().integers(attribute);
  return {integers.begin(), integers.end()};
}

bool Inspection::breaks(const Rule& rule, const Condition& condition) const {
  if (condition.is_true() || condition.is_false()) return condition.is_false();
  const Condition rest = reduce(condition);
  if (!rest.is_true() && !rest.is_false()) graph_.limit(rule, rest);
  return rest.is_false();
}

bool Inspection::exceeds(const Rule& rule, const Dim& value, int64_t most) const {
  return value.is_constant() ? value.offset() > most : breaks(rule, value <= most);
}

std::string Inspection::describe_for(std::string_view text) const {
  std::vector<std::string> inputs;
  for (const Tensor* tensor : op_.inputs) {
    if (tensor != nullptr && inputs.size() < kMaxInputsDescribed) inputs.push_back(describe(tensor->value));
  }
  std::vector<std::string> parts;
  for (const Attribute& attribute : node().attributes) {
    const std::string value = has_word(text, attribute.name) ? to_string(attribute) : "";
    if (!value.empty()) parts.push_back(fmt::format("{} is {}", attribute.name, value));
  }
  if (parts.empty() && !inputs.empty()) {
    return fmt::format("{} {}", inputs.size() == 1 ? "input is" : "inputs are", fmt::join(inputs, ", "));
  }
  return parts.empty() ? "it has no inputs" : fmt::format("{}", fmt::join(parts, ", "));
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
