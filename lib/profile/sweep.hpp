// A profile's totals at several input sizes, from its formulas.
#pragma once

#include <string>
#include <vector>

#include "lib/profile/profile.hpp"

namespace onnxscope {

struct SweepPoint {
  Bindings sizes;
  /// A constraint that these sizes break, in which case there are no figures.
  std::string broken;
  Figure macs;
  Figure other_ops;
  Figure bytes_moved;
  Figure peak_bytes;
};

/// Each option is like `sequence=128,512`; several give every combination. Throws InputError.
std::vector<SweepPoint> sweep(const Profile& profile, const std::vector<std::string>& options);

}  // namespace onnxscope
