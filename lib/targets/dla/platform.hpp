#pragma once

#include "lib/check/placement.hpp"
#include "lib/check/version.hpp"

namespace onnxscope::dla {

/// A chip, a TensorRT version and a precision.
struct Platform {
  bool orin = true;
  Version version;
  bool int8 = false;
  /// There is no GPU fallback.
  bool standalone = false;
  TargetOptions options;

  explicit Platform(const TargetOptions& chosen);

  bool since(int major, int minor, int patch = 0) const { return version >= Version{major, minor, patch}; }
  /// Whether this version is known to have shipped with DLA for this chip, with rules that are published.
  bool is_documented() const;
  int64_t max_batch() const { return since(8, 4) ? 4096 : 32; }
  size_t max_subgraphs() const { return since(8, 5) ? 16 : 8; }
  std::string description() const;
};

}  // namespace onnxscope::dla
