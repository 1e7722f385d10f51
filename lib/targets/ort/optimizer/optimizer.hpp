// ONNX Runtime's basic optimisation, which runs before any provider is asked. Unreal's importer uses it too.
#pragma once

#include <functional>

#include "lib/check/runtime_graph.hpp"
#include "lib/check/version.hpp"

namespace onnxscope::optimizer {

struct Options {
  /// Of ONNX Runtime.
  Version version;
  /// Constants are folded by running the node on the CPU.
  std::function<bool(const Op&)> has_cpu_kernel;
};

/// Leaves alone the ops that are already rejected.
void optimize(RuntimeGraph& graph, const Options& options);

}  // namespace onnxscope::optimizer
