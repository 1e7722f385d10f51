// Where a dim comes from.
#pragma once

#include <string>
#include <vector>

#include "lib/infer/analysis.hpp"

namespace onnxscope {

/// A place where a dim takes on a value. Nodes that only pass it on are left out.
struct Derivation {
  Dim value;
  const Tensor* tensor = nullptr;  // the first to have that value, in its shape or among its contents
  std::string note;                // for the end of a trail
};

/// From the latest change back to the inputs, or to the node where the dim arose or was lost.
std::vector<Derivation> trace_dim(const Analysis& analysis, const Tensor& tensor, int64_t axis);

/// By its name or path. Throws InputError with the nearest one.
const Tensor& find_tensor(const Analysis& analysis, const std::string& name);

}  // namespace onnxscope
