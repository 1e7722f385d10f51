// A test for each restriction that operators.tsv states.
#pragma once

#include "lib/check/restriction.hpp"

namespace onnxscope::tensorrt {

std::span<const Restriction> restrictions();

}  // namespace onnxscope::tensorrt
