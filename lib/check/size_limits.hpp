// Many conditions on the input sizes as one that a person can read.
#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "lib/symbolic/condition.hpp"

namespace onnxscope {

class SizeLimits {
 public:
  void add(const Condition& condition);
  /// Without the limits that others imply.
  std::string text() const;

 private:
  std::unordered_set<Condition, ConditionHash> seen_;
  std::vector<Condition> tightest_;
};

}  // namespace onnxscope
