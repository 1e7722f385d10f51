// Opening a model. No weight is read.
#pragma once

#include <filesystem>
#include <string>

#include "lib/model/graph.hpp"

namespace onnxscope {

/// Takes the binary or the text form under any name; "-" is standard input. Throws InputError.
Model load_model(const std::filesystem::path& path);

/// The same from memory. External data is looked for beside `path`.
Model parse_model(std::string bytes, const std::filesystem::path& path = "model");

}  // namespace onnxscope
