// From the bytes of a ModelProto to a Model whose names are resolved and whose nodes are in order.
#pragma once

#include "lib/model/graph.hpp"

namespace onnxscope {

/// Subgraphs and function calls may be nested this deep.
inline constexpr size_t kMaxNesting = 64;

/// Fills `model` from `model.bytes`. Throws InputError.
void decode_model(Model& model);

}  // namespace onnxscope
