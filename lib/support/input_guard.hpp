#pragma once

#include <filesystem>

namespace onnxscope {

/// While one lives, no output may replace a file that was read, under any of its names, or an earlier output.
/// There is at most one at a time, and it covers all threads. Without one, its functions do nothing.
class InputGuard {
 public:
  InputGuard();
  InputGuard(const InputGuard&) = delete;
  InputGuard& operator=(const InputGuard&) = delete;
  ~InputGuard();

  static void protect(const std::filesystem::path& input);
  /// For an input that the command is meant to update.
  static void allow_update(const std::filesystem::path& input);
  /// Throws InputError if it is taken.
  static void claim(const std::filesystem::path& output);
};

}  // namespace onnxscope
