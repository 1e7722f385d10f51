// What the user says about sizes, and the syntax that it is said in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/model/data_type.hpp"

namespace onnxscope {

/// Each entry is one option as it was typed.
struct ShapeOptions {
  std::vector<std::string> shapes;       // image:1x3x224x224
  std::vector<std::string> dims;         // batch=8
  std::vector<std::string> values;       // sr=16000
  std::vector<std::string> min_shapes;   // as shapes
  std::vector<std::string> max_shapes;   // as shapes
  std::vector<std::string> assumptions;  // total == past + sequence

  bool operator==(const ShapeOptions&) const = default;
};

/// One `name:entries` or `name=entries`.
struct NamedList {
  std::string name;                    // empty if none was given
  DataType dtype = DataType::Unknown;  // from `name:float[1,3]`
  std::vector<std::string> entries;
};

/// Splits `a:1x3,b=[1,4]`. An `x` separates entries unless it is part of one of `words`. Throws InputError.
std::vector<NamedList> parse_named_lists(std::string_view text, const std::vector<std::string>& words);

}  // namespace onnxscope
