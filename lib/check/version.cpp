#include "lib/check/version.hpp"

#include <fmt/format.h>

#include <charconv>
#include <vector>

#include "lib/support/error.hpp"

namespace onnxscope {

Version Version::parse(std::string_view text) {
  std::vector<int> numbers;
  const char* next = text.data();
  const char* end = text.data() + text.size();
  do {
    if (!numbers.empty()) ++next;  // the dot
    const auto [after, error] = std::from_chars(next, end, numbers.emplace_back());
    if (error != std::errc() || numbers.back() < 0 || (after != end && *after != '.')) {
      throw InputError(fmt::format("'{}' is not a version such as 10.3", text));
    }
    next = after;
  } while (next != end);
  numbers.resize(3);
  return {.major = numbers[0], .minor = numbers[1], .patch = numbers[2]};
}

std::string Version::checked(std::string_view text) {
  parse(text);
  return std::string(text);
}

}  // namespace onnxscope
