// The messages of a model that name no other tensor: types, stored tensors and attributes.
#pragma once

#include <functional>
#include <string_view>

#include "lib/model/graph.hpp"

namespace onnxscope {

/// The last value of a field; empty if there is none.
std::string_view find_field(std::string_view message, int number);
/// The same for a field that holds a message. Throws RepeatedMessage.
std::string_view find_message(std::string_view message, int number);
/// All values of a repeated field.
std::vector<std::string_view> find_fields(std::string_view message, int number);

/// The imports that a model or a function has in this field.
Opsets decode_opsets(std::string_view message, int number);
DeclaredType decode_type(std::string_view message);
/// Neither reads the payload.
Constant decode_tensor(std::string_view message);
Constant decode_sparse_tensor(std::string_view message);
/// Without `decode_graph`, an attribute that holds a graph has no value.
Attribute decode_attribute(std::string_view message, const std::function<Graph(std::string_view)>& decode_graph = {});

}  // namespace onnxscope
