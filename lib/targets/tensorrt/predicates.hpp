// The predicates that only TensorRT's table uses.
#pragma once

#include "lib/check/predicates/predicate.hpp"

namespace onnxscope::tensorrt {

const Predicates& predicates();

/// The output of a Constant node counts. An Identity of either does not: the parser makes it a tensor.
bool is_initializer(const Tensor* tensor);

}  // namespace onnxscope::tensorrt
