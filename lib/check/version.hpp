#pragma once

#include <compare>
#include <string_view>

namespace onnxscope {

struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;

  /// From "10.3" or "8.6.12"; a fourth number is ignored. Throws InputError.
  static Version parse(std::string_view text);
  auto operator<=>(const Version&) const = default;
};

}  // namespace onnxscope
