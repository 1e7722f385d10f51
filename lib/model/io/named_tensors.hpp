// The tensors that a model names outside its nodes' inputs and outputs.
#pragma once

#include <string_view>
#include <unordered_set>

#include "lib/model/graph.hpp"

namespace onnxscope {

/// In its training information, its quantisation annotations and its nodes' sharding specs.
std::unordered_set<std::string_view> names_in_metadata(const Model& model);

/// Training changes initializers, so those are no constants.
bool has_training_info(const Model& model);

}  // namespace onnxscope
