// Which operators models use, at which opsets and on which types.
#pragma once

#include <map>
#include <set>
#include <string>

#include "lib/infer/analysis.hpp"

namespace onnxscope {

struct OperatorUse {
  size_t nodes = 0;
  /// The opset at which its definition last changed; 0 if ONNX does not define it.
  int since = 0;
  /// Of its inputs, or of its outputs if it has none.
  std::set<DataType> types;
};

/// By domain and opset, and then by name.
using OperatorUses = std::map<std::pair<std::string, int>, std::map<std::string, OperatorUse>>;

/// Adds every node of the file, those of subgraphs and functions included, but not the calls of those functions.
void add_operator_uses(const Analysis& analysis, OperatorUses& uses);

}  // namespace onnxscope
