// One entry of a small tensor whose contents are tracked.
#pragma once

#include <memory>
#include <string_view>
#include <variant>
#include <vector>

#include "lib/infer/shape.hpp"
#include "lib/symbolic/definition.hpp"

namespace onnxscope {

/// Contents are tracked for tensors of up to this many elements.
inline constexpr int64_t kMaxTrackedElements = 128;

/// A float computed from symbolic sizes, as the rational that it stands for. real.hpp has the arithmetic.
struct Real {
  Dim numerator;
  Dim denominator = 1;  // positive
  /// The float is the rational. If not, it is the nearest float or next to it.
  bool exact = true;
  /// Where the rational is an integer, the float may still lie just below or above it.
  bool may_undershoot = false;
  bool may_overshoot = false;
  /// All that holds as long as each of these is at most the limit that goes with it.
  std::vector<std::pair<Dim, int64_t>> magnitudes;
  DefinitionPtr definition;
};

struct UnknownElement {
  std::string_view why;  // empty if the tensor's own origin says it

  bool operator==(const UnknownElement&) const = default;
};

/// Integers and booleans are Dims. Floats are doubles that their type can hold, Reals, or else only their definitions.
using Element = std::variant<UnknownElement, Dim, double, std::shared_ptr<const Real>, DefinitionPtr>;
using Elements = std::vector<Element>;

}  // namespace onnxscope
