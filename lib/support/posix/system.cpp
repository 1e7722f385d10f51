#include "lib/support/system.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "lib/support/error.hpp"

namespace onnxscope {

namespace fs = std::filesystem;

StandardStreams::StandardStreams() {
  // A closed pipe ends the program quietly, even if the parent process ignores that signal.
  std::signal(SIGPIPE, SIG_DFL);
}

std::vector<std::string> program_arguments(int argc, char** argv) {
  return {argv + 1, argv + argc};
}

bool shell_expands_wildcards() {
  return true;
}

fs::path absolute_path(const fs::path& path) {
  return fs::absolute(path).lexically_normal();
}

std::optional<fs::path> real_path(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  return error ? std::nullopt : std::optional(std::move(real));
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

fs::path own_folder() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
}

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0;
}

size_t terminal_width(std::FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void set_environment_variable(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 1);
}

SharedLibrary::SharedLibrary(const fs::path& path) : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw InputError(fmt::format("cannot load {}", dlerror()));
}

std::string SharedLibrary::file_name(std::string_view name, int version) {
  return fmt::format("lib{}.so.{}", name, version);
}

void* SharedLibrary::symbol(const char* name) const {
  void* found = dlsym(handle_, name);
  if (found == nullptr) throw InputError(dlerror());
  return found;
}

}  // namespace onnxscope
