#include "lib/report/format/json.hpp"

#include <algorithm>

#include "lib/symbolic/printer.hpp"

namespace onnxscope {
namespace {

std::string compact(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

void write(std::string& text, const Json& value, int depth) {
  const bool nested = value.is_structured() && std::ranges::any_of(value, &Json::is_structured);
  if (depth > 1 || (depth == 1 && !nested)) {
    text += compact(value);
    return;
  }
  const std::string indent(2 * static_cast<size_t>(depth), ' ');
  text += value.is_object() ? '{' : '[';
  for (auto entry = value.begin(); entry != value.end(); ++entry) {
    text += entry == value.begin() ? "\n  " : ",\n  ";
    text += indent;
    if (value.is_object()) text += compact(entry.key()) + ": ";
    write(text, *entry, depth + 1);
  }
  text += '\n' + indent + (value.is_object() ? '}' : ']');
}

}  // namespace

Json to_json(const Dim& dim) {
  return dim.is_constant() ? Json(dim.offset()) : Json(to_string(dim));
}

Json to_json(const Count& count) {
  const auto number = count.number();
  return number && *number >= 0 && *number < (Wide{1} << 64U) ? Json(static_cast<uint64_t>(*number))
                                                              : Json(to_string(count));
}

Json to_json(const std::optional<PartialShape>& shape) {
  if (!shape) return nullptr;
  Json dims = Json::array();
  for (const std::optional<Dim>& dim : *shape) dims.push_back(dim ? to_json(*dim) : Json());
  return dims;
}

Json to_json(DataType dtype) {
  return dtype == DataType::Unknown ? Json() : Json(to_string(dtype));
}

Json to_json(const Failure& failure) {
  Json inputs = Json::array();
  for (const Tensor* input : failure.step->inputs)
    inputs.push_back(input != nullptr ? to_json(partial(input->value.shape)) : Json());
  return {
      {"node", path(*failure.step)}, {"op", failure.step->node->op}, {"why", failure.why}, {"input_shapes", inputs}};
}

void append(Json& object, std::string key, Json value) {
  auto& entries = static_cast<Json::object_t::Container&>(object.get_ref<Json::object_t&>());
  entries.emplace_back(std::move(key), std::move(value));
}

std::string to_text(const Json& document) {
  std::string text;
  write(text, document, 0);
  return text + '\n';
}

}  // namespace onnxscope
