#include "lib/support/native.hpp"

#include <array>
#include <cerrno>
#include <system_error>

#include "lib/support/error.hpp"

namespace onnxscope::native {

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

}  // namespace onnxscope::native
