// The messages of a model that name no other tensor: types and stored tensors.
#pragma once

#include <string_view>

#include "lib/model/graph.hpp"

namespace onnxscope {

/// The last value of a field; empty if there is none.
std::string_view find_field(std::string_view message, int number);

DeclaredType decode_type(std::string_view message);
/// Neither reads the payload.
Constant decode_tensor(std::string_view message);
Constant decode_sparse_tensor(std::string_view message);

}  // namespace onnxscope
