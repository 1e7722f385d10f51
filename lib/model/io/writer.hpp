// Saves a model. What its plain types hold is written as it is now, so an edit needs no further step.
// All else, such as weights, doc strings and unknown fields, is copied byte for byte from the file that it came from.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lib/model/graph.hpp"

namespace onnxscope {

/// Also copies the external data files that would be left behind, and returns the copies. Throws InputError.
std::vector<std::filesystem::path> write_model(const Model& model, const std::filesystem::path& path);

/// The same bytes in memory, for a small model.
std::string encode_model(const Model& model);

}  // namespace onnxscope
