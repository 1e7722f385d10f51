// Unreal Engine's NNERuntimeRDGHlsl, which runs a model as compute shaders.
#pragma once

#include "lib/check/target.hpp"

namespace onnxscope::hlsl {

Runtime runtime();

}  // namespace onnxscope::hlsl
