// Reads the contents of stored tensors, on demand.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/model/graph.hpp"
#include "lib/support/files.hpp"

namespace onnxscope {

inline constexpr std::string_view kLfsPointerStart = "version https://git-lfs";

/// Where a model's external data file is. Throws InputError for a location outside the model's folder.
std::filesystem::path data_file_path(const Model& model, std::string_view location);
std::vector<std::string_view> absent_data_files(const Model& model);
/// Whether a tensor has elements, but neither holds them nor names a file for them.
bool is_stripped(const Constant& constant);

/// A tensor's elements as ONNX's raw_data holds them.
class Payload {
 public:
  Payload(DataType dtype, std::shared_ptr<const FileBytes> file, std::string_view bytes)
      : dtype_(dtype), file_(std::move(file)), bytes_(bytes) {}

  std::string_view bytes() const { return bytes_; }
  /// The element's bits, in the low end.
  uint64_t bits(int64_t index) const;
  /// For an integer type. A uint64 above INT64_MAX wraps.
  int64_t integer(int64_t index) const;
  /// For float, double, float16 and bfloat16.
  std::optional<double> real(int64_t index) const;
  /// Gives back the memory of the elements from `first` up to `last`.
  void release(int64_t first, int64_t last) const;
  void release(std::string_view part) const { file_->release(part); }

 private:
  DataType dtype_;
  std::shared_ptr<const FileBytes> file_;
  std::string_view bytes_;
};

class ConstantReader {
 public:
  explicit ConstantReader(const Model& model) : model_(model) {}

  /// Nothing if the contents are absent or are not numbers. A sparse tensor is made dense.
  std::optional<Payload> read(const Constant& constant);

 private:
  std::optional<Payload> read_external(const Constant& constant, const ExternalData& external);
  std::optional<Payload> read_sparse(const Constant& constant);

  const Model& model_;
  std::map<std::string_view, std::shared_ptr<const FileBytes>> files_;  // null where absent
};

}  // namespace onnxscope
