#pragma once

#include <string>
#include <vector>

namespace onnxscope {

/// In the notation that users see. `nodes` may be one call, which then gives `y`.
struct ShapeCase {
  std::string inputs;
  std::string nodes;
  std::string result;
  std::string constraints;
  int opset = 21;
};

/// Checks each case as text. Then, at several sizes, checks the formulas against an analysis with numbers, and that
/// it fails exactly where a constraint is false.
void check_cases(const std::vector<ShapeCase>& cases);

}  // namespace onnxscope
