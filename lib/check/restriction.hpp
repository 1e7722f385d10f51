// The tables state restrictions in words. Each wording has one test, whichever operators and versions it is listed for.
#pragma once

#include <algorithm>
#include <span>

#include "lib/check/inspection.hpp"

namespace onnxscope {

struct Outcome {
  Outcome(bool always) : holds(always) {}
  Outcome(Condition condition, std::string found = {}) : holds(std::move(condition)), actual(std::move(found)) {}

  Condition holds;
  /// What the node has instead, where its inputs and attributes do not show that.
  std::string actual;
};

struct Restriction {
  std::string_view text;
  /// Null for a remark that asks nothing of a node, or nothing that a valid model could break.
  Outcome (*test)(const Inspection&) = nullptr;
};

/// Throws std::logic_error: a table and its tests must agree.
const Restriction& find_restriction(std::span<const Restriction> restrictions, std::string_view text);

/// What the node has, if it breaks the restriction at every size. Throws as Inspection does.
std::optional<std::string> violation(const Inspection& at, const Restriction& restriction, const Rule& rule);

inline bool all_are(const std::vector<double>& numbers, double value) {
  return std::ranges::count(numbers, value) == std::ssize(numbers);
}

}  // namespace onnxscope
