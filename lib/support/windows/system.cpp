#include "lib/support/system.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <cwctype>
#include <system_error>

#include "lib/support/arguments.hpp"
#include "lib/support/error.hpp"
#include "lib/support/windows/windows.hpp"
// It needs the header above.
#include <shellapi.h>

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

using native::handle_of;
using native::path_from;

constexpr size_t kConsoleBufferBytes = 65536;

std::optional<DWORD> console_mode(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) != 0 ? std::optional(mode) : std::nullopt;
}

/// A name without a folder is looked for only beside the program: Windows has old copies of some libraries.
HMODULE load_library(const fs::path& path) {
  if (!path.has_parent_path()) {
    return LoadLibraryExW((own_folder() / path).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  }
  return LoadLibraryExW(absolute_path(path).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
}

HANDLE open_for_queries(const fs::path& path) {
  constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  return CreateFileW(path.c_str(), 0, kShareAll, nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
}

/// The volume, and the file's index on it.
std::optional<std::array<DWORD, 3>> file_identity(const fs::path& path) {
  HANDLE file = open_for_queries(path);
  if (file == INVALID_HANDLE_VALUE) return std::nullopt;
  BY_HANDLE_FILE_INFORMATION about{};
  const bool is_known = GetFileInformationByHandle(file, &about) != 0;
  CloseHandle(file);
  if (!is_known) return std::nullopt;
  return std::array{about.dwVolumeSerialNumber, about.nFileIndexHigh, about.nFileIndexLow};
}

}  // namespace

StandardStreams::StandardStreams() {
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  for (std::FILE* stream : {stdout, stderr}) {
    const std::optional<DWORD> mode = console_mode(stream);
    if (!mode) continue;
    restorers_.emplace_back([stream, mode, code_page = GetConsoleOutputCP()] {
      std::fflush(stream);
      SetConsoleMode(handle_of(stream), *mode);
      SetConsoleOutputCP(code_page);
    });
    SetConsoleMode(handle_of(stream), *mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    SetConsoleOutputCP(CP_UTF8);
    // Without a buffer, the bytes of one character could arrive apart.
    std::setvbuf(stream, nullptr, _IOFBF, kConsoleBufferBytes);
  }
}

std::vector<std::string> program_arguments(int /*argc*/, char** /*argv*/) {
  // The arguments of main have lost every character that the system's code page lacks.
  int count = 0;
  wchar_t** words = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> arguments;
  for (int i = 1; i < count; ++i) arguments.push_back(native::to_utf8(words[i]));
  LocalFree(static_cast<void*>(words));
  return without_single_quotes(arguments);
}

bool shell_expands_wildcards() {
  return false;
}

fs::path absolute_path(const fs::path& path) {
  std::wstring full =
      path_from([&](wchar_t* buffer, DWORD size) { return GetFullPathNameW(path.c_str(), size, buffer, nullptr); });
  if (full.size() > 1 && full[1] == L':') full[0] = static_cast<wchar_t>(std::towupper(full[0]));
  return full;
}

std::optional<fs::path> real_path(const fs::path& path) {
  HANDLE file = open_for_queries(path);
  if (file == INVALID_HANDLE_VALUE) return std::nullopt;
  const std::wstring real =
      path_from([&](wchar_t* buffer, DWORD size) { return GetFinalPathNameByHandleW(file, buffer, size, 0); });
  CloseHandle(file);
  // Some drivers, such as those of RAM disks, give no final name.
  return real.empty() ? absolute_path(path) : fs::path(real);
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  // MinGW's fs::equivalent does not find a file by the extended form of a path, which real_path gives.
  const auto identity = file_identity(a);
  return identity && identity == file_identity(b);
}

fs::path own_folder() {
  return fs::path(path_from([](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(nullptr, buffer, size); }))
      .parent_path();
}

bool is_terminal(std::FILE* stream) {
  return (console_mode(stream).value_or(0) & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

size_t terminal_width(std::FILE* stream) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (GetConsoleScreenBufferInfo(handle_of(stream), &screen) == 0) return 0;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

std::string environment_variable(const char* name) {
  const wchar_t* value = _wgetenv(native::to_utf16(name).c_str());
  return value != nullptr ? native::to_utf8(value) : "";
}

void set_environment_variable(const char* name, const std::string& value) {
  _wputenv_s(native::to_utf16(name).c_str(), native::to_utf16(value).c_str());
}

SharedLibrary::SharedLibrary(const fs::path& path) : handle_(load_library(path)) {
  if (handle_ != nullptr) return;
  const std::string cause = std::system_category().message(static_cast<int>(GetLastError()));
  throw InputError(fmt::format("cannot load {}: {}", path.string(), cause));
}

std::string SharedLibrary::file_name(std::string_view name, int /*version*/) {
  return fmt::format("{}.dll", name);
}

void* SharedLibrary::symbol(const char* name) const {
  const auto found = GetProcAddress(static_cast<HMODULE>(handle_), name);
  if (found == nullptr) throw InputError(fmt::format("the library has no function {}", name));
  return reinterpret_cast<void*>(found);
}

}  // namespace onnxscope
