// What the JSON reports share. Only their source files include this.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "lib/infer/analysis.hpp"
#include "lib/profile/count.hpp"

namespace onnxscope {

using Json = nlohmann::ordered_json;

inline constexpr int kJsonSchema = 1;

/// An integer, or else the formula as a string.
Json to_json(const Dim& dim);
/// Likewise; a number beyond 64 bits is a string of digits.
Json to_json(const Count& count);
Json to_json(const std::optional<PartialShape>& shape);
Json to_json(DataType dtype);
Json to_json(const Failure& failure);

inline Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

/// Appends to an object in constant time. The key must be new.
void append(Json& object, std::string key, Json value);

/// One line for each entry of a list or object at the top, so that it reads and diffs well. Invalid UTF-8 is replaced.
std::string to_text(const Json& document);

}  // namespace onnxscope
