// Moves a model's external weights into the model, or into a data file that belongs to it alone.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/model/io/constant_reader.hpp"
#include "lib/support/output.hpp"

namespace onnxscope {

/// Throws InputError if weights are absent, or if the model would pass protobuf's limit.
Model with_embedded_weights(Model model);

/// The external weights of a model that is saved as `path`. They go to `path`.data, and small ones into the model.
class OwnWeights {
 public:
  OwnWeights(const Model& model, std::filesystem::path path);

  /// The model with its weights in their new places.
  const Model& model() const { return model_; }
  /// Empty if no weights are external and present.
  std::filesystem::path data_path() const;
  /// For each data file that is absent, the name that the saved model has for it.
  const std::vector<std::pair<std::string, std::string>>& absent_files() const { return absent_files_; }
  void write(OutputFile& file) const;

 private:
  std::optional<Constant> relocated(const Constant& constant, ConstantReader& reader);
  std::string name_for_absent(std::string_view location);

  Model model_;
  std::filesystem::path path_;
  std::vector<std::pair<int64_t, Payload>> payloads_;  // with their offsets
  int64_t size_ = 0;
  std::vector<std::pair<std::string, std::string>> absent_files_;
};

}  // namespace onnxscope
