// A lower bound on time, for a device that runs one node at a time and moves each tensor through memory.
#pragma once

#include <optional>

#include "lib/profile/profile.hpp"

namespace onnxscope {

/// A limit that is left out is taken to be infinite.
struct Roofline {
  std::optional<double> operations_per_second;
  std::optional<double> bytes_per_second;
};

/// Gives a time to each node whose figures are numbers. Throws InputError if the input sizes are not.
void apply_roofline(Profile& profile, const Roofline& roofline);

}  // namespace onnxscope
