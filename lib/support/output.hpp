// Writing files. Neither an error nor a signal that ends the program leaves a temporary file behind.
#pragma once

#include <cstdio>
#include <deque>
#include <filesystem>
#include <string_view>

namespace onnxscope {

/// One of OutputFiles. Throws InputError.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// False for a device or a pipe, which is written directly.
  bool is_regular() const { return !temporary_.empty(); }
  void write(std::string_view bytes);

 private:
  friend class OutputFiles;

  void finish();
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path target_;  // where the path's symbolic links lead
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
};

/// Files that belong together. Each is written beside its target, and none replaces its target until all are whole.
class OutputFiles {
 public:
  OutputFile& add(const std::filesystem::path& path) { return files_.emplace_back(path); }
  void commit();

 private:
  std::deque<OutputFile> files_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// A new folder among the temporary files, which is removed with its contents. Throws InputError.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace onnxscope
