// The predicates that only TensorRT's table uses.
#pragma once

#include "lib/check/predicates/predicate.hpp"

namespace onnxscope::tensorrt {

const Predicates& predicates();

}  // namespace onnxscope::tensorrt
