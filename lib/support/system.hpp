// Every call into the operating system. A port to another one changes system.cpp alone.
#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace onnxscope {

/// The bytes of a file, mapped so that only the pages that are looked at get read, or else held in memory.
class FileBytes {
 public:
  /// Throws InputError. A pipe is read whole.
  explicit FileBytes(const std::filesystem::path& path);
  explicit FileBytes(std::string bytes) : owned_(std::move(bytes)), view_(owned_) {}
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;
  ~FileBytes();

  std::string_view view() const { return view_; }
  /// Gives back the memory of a part that has been read. It can still be read again.
  void release(std::string_view part) const;

 private:
  std::string owned_;
  std::string_view view_;
  void* mapping_ = nullptr;
};

/// Gives back the memory behind a pass over a message. Reading the few bytes before a weight can map megabytes of it.
class Skimmer {
 public:
  Skimmer(const FileBytes& file, std::string_view message) : file_(file), kept_from_(message.data()) {}

  void passed(std::string_view part);

 private:
  const FileBytes& file_;
  const char* kept_from_;
};

/// Writes beside the target and renames, so that a failed write leaves the old file whole. Throws InputError.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// False for a device or a pipe.
  bool is_regular() const { return !temporary_.empty(); }
  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;  // empty for a device or a pipe, which cannot be replaced
  std::FILE* file_ = nullptr;
};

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
std::optional<ProgramResult> run_program(std::vector<std::string> arguments, std::string_view input);
/// Where the running program is; empty if that is not known.
std::filesystem::path own_folder();

/// Also where the parent process ignores that signal.
void end_quietly_on_closed_pipe();
std::string read_standard_input();
bool is_terminal(std::FILE* stream);
/// In characters; 0 if the stream is not a terminal.
size_t terminal_width(std::FILE* stream);
/// Empty if the variable is not set.
std::string environment_variable(const char* name);
void set_environment_variable(const char* name, const char* value);

}  // namespace onnxscope
