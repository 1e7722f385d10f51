// Writes a model back with new type annotations. Everything else is copied byte for byte, unknown fields included.
#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "lib/model/graph.hpp"

namespace onnxscope {

using Annotations = std::unordered_map<TensorId, DeclaredType>;

/// Also lists the nodes in execution order, and copies external data files that would be left behind.
/// Returns the copies. Throws InputError.
std::vector<std::filesystem::path> write_annotated(const Model& model, const Annotations& annotations,
                                                   const std::filesystem::path& path);

/// The same for a copy of a model whose main graph was changed. No initializer is listed as an input.
std::vector<std::filesystem::path> write_edited(const Model& model, const std::filesystem::path& path);

}  // namespace onnxscope
