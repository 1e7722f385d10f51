// What a reader needs to know of an analysis as a whole.
#pragma once

#include <optional>
#include <vector>

#include "lib/infer/analysis.hpp"

namespace onnxscope {

struct RootCause {
  Cause cause;
  size_t affected_tensors = 0;
};

struct Summary {
  size_t tensors = 0;
  size_t resolved = 0;
  size_t data_dependent = 0;  // among the resolved
  size_t from_file = 0;       // likewise
  /// Where shapes were first lost, in execution order.
  std::vector<RootCause> root_causes;
  /// Those that occur in a shape, a constraint or the bounds or the definition of another, oldest first.
  std::vector<const Symbol*> symbols;
};

/// Counts the tensors of the main graph.
Summary summarize(const Analysis& analysis);

/// The largest that a tensor can be, in terms of the inputs.
struct SizeLimit {
  std::optional<PartialShape> shape;
  std::optional<Dim> elements;
};

SizeLimit size_limit(const Value& value);

}  // namespace onnxscope
