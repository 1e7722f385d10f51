#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace onnxscope {

struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;

  /// From "10.3" or "8.6.12"; a fourth number is ignored. Throws InputError.
  static Version parse(std::string_view text);
  /// The text itself, if it is a version.
  static std::string checked(std::string_view text);
  /// Without the patch.
  Version release() const { return {.major = major, .minor = minor}; }
  auto operator<=>(const Version&) const = default;
};

}  // namespace onnxscope
