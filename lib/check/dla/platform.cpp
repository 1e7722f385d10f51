#include "lib/check/dla/platform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "lib/model/error.hpp"

namespace onnxscope::dla {
namespace {

void choose(std::string& option, std::string_view what, const std::vector<std::string>& choices) {
  std::ranges::transform(option, option.begin(), [](unsigned char c) { return std::tolower(c); });
  if (option.empty()) option = choices.front();
  if (std::ranges::find(choices, option) == choices.end()) {
    throw InputError(fmt::format("DLA has no {} '{}'; {}", what, option, suggest(option, choices)));
  }
}

}  // namespace

Platform Platform::from(TargetOptions options) {
  choose(options.device, "device", {"orin", "xavier"});
  choose(options.precision, "precision", {"fp16", "int8"});
  const bool orin = options.device == "orin";
  // 8.4 is the last version whose rules for Xavier are published.
  if (options.runtime_version.empty()) options.runtime_version = orin ? "10.3" : "8.4";
  return {.orin = orin,
          .version = Version::parse(options.runtime_version),
          .int8 = options.precision == "int8",
          .options = options};
}

bool Platform::is_documented() const {
  if (!orin) return (since(7, 1) && !since(7, 3)) || (since(8, 0) && !since(8, 6));
  return (since(8, 4) && !since(8, 7)) || (since(10, 0) && !since(10, 8));
}

std::string Platform::description() const {
  return fmt::format("DLA on {}, TensorRT {}, {}", orin ? "Orin" : "Xavier", options.runtime_version,
                     options.precision);
}

}  // namespace onnxscope::dla
