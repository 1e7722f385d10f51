// A message as the pieces that it consists of, so that weights stay in the mapped file until they are written.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "lib/model/graph.hpp"

namespace onnxscope {

class Pieces {
 public:
  /// What it views must outlive the writing.
  void append(std::string_view piece);
  void append_owned(std::string piece);
  void append_message(int number, Pieces message);

  /// Writes them as a model, and copies the external data files that would be left behind. Returns the copies.
  std::vector<std::filesystem::path> write(const Model& model, const std::filesystem::path& path) const;
  std::string joined() const;

 private:
  std::vector<std::variant<std::string_view, std::string>> list_;
  size_t size_ = 0;
};

}  // namespace onnxscope
