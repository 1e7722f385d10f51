// The calls that files.cpp and system.cpp need from the operating system. Failures leave their cause in errno.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace onnxscope::native {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// The text for errno.
std::string last_error();
/// Throws InputError.
std::string read_whole(std::FILE* file);

std::FILE* open(const std::filesystem::path& path, std::string_view mode);
/// 0 for a device or a pipe.
size_t file_size(std::FILE* file);
/// Whether it exists, and is something other than a regular file.
bool is_special(const std::filesystem::path& path);
bool flush_to_disk(std::FILE* file);
/// Renames in one step, even if this program has the old file mapped.
bool replace(const std::filesystem::path& from, const std::filesystem::path& to);

/// Null on failure.
const char* map(std::FILE* file, size_t size);
void unmap(std::string_view mapped);
size_t page_size();
/// Takes whole pages of a mapping out of the program's memory.
void evict(std::string_view pages);

/// Waits for the program, whose standard input, output and error are these files. Nothing if it cannot be started.
std::optional<bool> run_succeeds(std::vector<std::string> arguments, std::FILE* input, std::FILE* output,
                                 std::FILE* errors);

}  // namespace onnxscope::native
