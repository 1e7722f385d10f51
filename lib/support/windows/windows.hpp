// Windows' header, and the conversions between its UTF-16 and the UTF-8 that the rest of the program uses.
#pragma once

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <io.h>
#include <windows.h>

#include <cstdio>
#include <string>
#include <string_view>

namespace onnxscope::native {

inline std::wstring to_utf16(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), wide.data(),
                                  static_cast<int>(wide.size())));
  return wide;
}

inline std::string to_utf8(std::wstring_view wide) {
  constexpr size_t kMaxBytesPerUnit = 3;
  std::string text(wide.size() * kMaxBytesPerUnit, '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()), text.data(),
                                  static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

/// Calls one of the functions that write a path into a buffer and return its length. Empty on failure.
std::wstring path_from(const auto& fill) {
  constexpr DWORD kLongestPath = 32768;
  std::wstring path(kLongestPath, L'\0');
  const DWORD length = fill(path.data(), kLongestPath);
  return path.substr(0, length < kLongestPath ? length : 0);
}

inline HANDLE handle_of(std::FILE* file) {
  return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(file)));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace onnxscope::native
