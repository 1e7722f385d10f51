// The program's surroundings. What differs between operating systems is in the folders posix and windows.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace onnxscope {

/// While it lives, the standard streams carry bytes unchanged, and a console shows UTF-8 and colours.
class StandardStreams {
 public:
  StandardStreams();
  StandardStreams(const StandardStreams&) = delete;
  StandardStreams& operator=(const StandardStreams&) = delete;
  ~StandardStreams();

 private:
  std::vector<std::function<void()>> restorers_;
};

/// It stays loaded until the program ends. Both loading it and asking for a function throw InputError.
class SharedLibrary {
 public:
  /// A name without a folder is looked for where the system keeps libraries, and where the program's own are.
  explicit SharedLibrary(const std::filesystem::path& path);
  /// Such as libz.so.1.
  static std::string file_name(std::string_view name, int version);

  template <typename Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  void* handle_;
};

struct ProgramResult {
  bool succeeded = false;
  std::string output;
  std::string errors;
};

/// The first argument is a path, or a name on the PATH. Nothing if it cannot be started.
/// With an `output_file`, the output goes there instead of into the result.
std::optional<ProgramResult> run_program(std::vector<std::string> arguments, std::string_view input,
                                         const std::filesystem::path& output_file = {});
/// Where the running program is; empty if that is not known.
std::filesystem::path own_folder();

/// In UTF-8, and without the program's name.
std::vector<std::string> program_arguments(int argc, char** argv);
bool shell_expands_wildcards();

/// Without . and .., and with links left as they are.
std::filesystem::path absolute_path(const std::filesystem::path& path);
/// With links followed. Nothing if it does not exist.
std::optional<std::filesystem::path> real_path(const std::filesystem::path& path);
/// Whether both name one existing file, through whatever links.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// Whether it is a terminal that understands escape sequences.
bool is_terminal(std::FILE* stream);
/// In characters; 0 if the stream is not a terminal.
size_t terminal_width(std::FILE* stream);
/// Empty if the variable is not set.
std::string environment_variable(const char* name);
void set_environment_variable(const char* name, const std::string& value);

}  // namespace onnxscope
