#include "lib/support/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "lib/support/error.hpp"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

std::string last_error() {
  return std::generic_category().message(errno);
}

std::string read_whole(std::FILE* file) {
  std::string bytes;
  std::array<char, 65536> buffer{};
  while (std::feof(file) == 0) {
    bytes.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file));
    if (std::ferror(file) != 0) throw InputError("cannot be read: " + last_error());
  }
  return bytes;
}

}  // namespace

FileBytes::FileBytes(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) throw InputError("cannot be opened: " + last_error());
  if (S_ISDIR(status.st_mode)) throw InputError("is a folder; name the .onnx file in it");
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    owned_ = read_whole(file.get());
    view_ = owned_;
    return;
  }
  const auto size = static_cast<size_t>(status.st_size);
  void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (mapping == MAP_FAILED) throw InputError("cannot be mapped: " + last_error());
  mapping_ = mapping;
  view_ = {static_cast<const char*>(mapping), size};
}

FileBytes::~FileBytes() {
  if (mapping_ != nullptr) munmap(mapping_, view_.size());
}

void FileBytes::release(std::string_view part) const {
  const std::less<> before;
  const bool inside = !before(part.data(), view_.data()) && before(part.data(), view_.data() + view_.size());
  if (mapping_ == nullptr || !inside) return;
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const auto offset = static_cast<size_t>(part.data() - view_.data());
  const size_t first = offset / page * page;
  const size_t last = (offset + part.size()) / page * page;
  if (last > first) madvise(static_cast<char*>(mapping_) + first, last - first, MADV_DONTNEED);
}

void Skimmer::passed(std::string_view part) {
  constexpr ptrdiff_t kStride = 16 << 20;
  const char* end = part.data() + part.size();
  if (end - kept_from_ < kStride) return;
  file_.release({kept_from_, end});
  kept_from_ = end;
}

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    file_ = std::fopen(path.c_str(), "wb");
  } else {
    temporary_ = path.parent_path() / fmt::format(".onnxscope-{}-{}.tmp", getpid(), fs::hash_value(path));
    file_ = std::fopen(temporary_.c_str(), "wbx");
    if (file_ != nullptr && fs::exists(old)) fs::permissions(temporary_, old.permissions(), ignored);
  }
  if (file_ == nullptr) fail();
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fflush(file_) != 0) fail();
  if (temporary_.empty()) return;
  if (fsync(fileno(file_)) != 0 || std::rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  temporary_.clear();
}

void OutputFile::fail() const {
  const std::string cause = last_error();
  throw InputError(fmt::format("cannot write {}: {}", path_.string(), cause));
}

std::string read_standard_input() {
  return read_whole(stdin);
}

fs::path own_folder() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
}

std::optional<ProgramResult> run_program(std::vector<std::string> arguments, std::string_view input) {
  // Files rather than pipes, so that neither side waits for the other.
  const std::array streams = {File(std::tmpfile(), std::fclose), File(std::tmpfile(), std::fclose),
                              File(std::tmpfile(), std::fclose)};
  if (std::ranges::count(streams, nullptr, &File::get) > 0 ||
      std::fwrite(input.data(), 1, input.size(), streams[0].get()) != input.size() ||
      std::fseek(streams[0].get(), 0, SEEK_SET) != 0) {
    throw InputError("cannot write a temporary file: " + last_error());
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < std::ssize(streams); ++i)
    posix_spawn_file_actions_adddup2(&actions, fileno(streams.at(i).get()), i);
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) < 0) return std::nullopt;
  const auto contents = [](const File& file) {
    return std::fseek(file.get(), 0, SEEK_SET) == 0 ? read_whole(file.get()) : "";
  };
  return ProgramResult{.succeeded = status == 0, .output = contents(streams[1]), .errors = contents(streams[2])};
}

void end_quietly_on_closed_pipe() {
  std::signal(SIGPIPE, SIG_DFL);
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

void set_environment_variable(const char* name, const char* value) {
  setenv(name, value, 1);
}

ScratchFolder::ScratchFolder() {
  std::error_code ignored;
  std::string name = (fs::temp_directory_path(ignored) / "onnxscope-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr)
    throw InputError(fmt::format("cannot make the folder {}: {}", name, last_error()));
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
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
