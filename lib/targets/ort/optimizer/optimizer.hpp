// ONNX Runtime's basic optimisation, which runs before any provider is asked. Unreal's importer uses it too.
#pragma once

#include "lib/check/context.hpp"
#include "lib/check/version.hpp"
#include "lib/graph/pattern.hpp"

namespace onnxscope::optimizer {

struct Options {
  /// Of ONNX Runtime.
  Version version;
  /// Constants are folded by running the node on the CPU.
  OpFilter has_cpu_kernel;
};

/// Skips the ops that are already rejected.
void optimize(CheckContext& check, const Options& options);

/// x * 0.5 * (1 + Erf(x / sqrt(2))), with the tensor "x" and the op "erf".
const Pattern& gelu_pattern();

}  // namespace onnxscope::optimizer
