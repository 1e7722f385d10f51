// Finds a repository's models.
#pragma once

#include <string>
#include <vector>

namespace onnxscope {

/// The files that match, in order. `*` and `?` stay within one name, and `**` stands for any folders that are not
/// hidden. Throws InputError, with the nearest name, if there are none.
std::vector<std::string> files_matching(const std::string& pattern);

/// The ONNX files in a folder and below it, leaving out hidden folders and those of installed packages.
std::vector<std::string> models_in(const std::string& folder);

}  // namespace onnxscope
