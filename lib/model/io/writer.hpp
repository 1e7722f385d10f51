// Saves a model. What its plain types hold is written as it is now, so an edit needs no further step.
// All else, such as weights, doc strings and unknown fields, is copied byte for byte from the file that it came from.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lib/model/graph.hpp"
#include "lib/support/output.hpp"

namespace onnxscope {

/// Where a saved model's external weights are.
struct SavedWeights {
  /// Empty if there is no such file.
  std::filesystem::path data_file;
  /// For each of the source's data files that is absent, the name that the saved model has for it.
  std::vector<std::pair<std::string, std::string>> absent_files;
};

/// External weights go to `path`.data, so that the result shares no file with its source. Throws InputError.
SavedWeights write_model(const Model& model, const std::filesystem::path& path);
/// The same, for a caller that commits the files.
SavedWeights write_model(const Model& model, const std::filesystem::path& path, OutputFiles& files);

/// The same bytes in memory, for a small model.
std::string encode_model(const Model& model);

}  // namespace onnxscope
