#include "lib/targets/dla/platform.hpp"

#include <fmt/format.h>

namespace onnxscope::dla {

Platform::Platform(const TargetOptions& chosen)
    : orin(chosen["device"] == "orin"),
      version(Version::parse(chosen.runtime_version)),
      int8(chosen["precision"] == "int8"),
      standalone(chosen.has_flag("standalone")),
      options(chosen) {}

bool Platform::is_documented() const {
  if (!orin) return (since(7, 1) && !since(7, 3)) || (since(8, 0) && !since(8, 6));
  return (since(8, 4) && !since(8, 7)) || (since(10, 0) && !since(10, 8));
}

std::string Platform::description() const {
  return fmt::format("DLA on {}, TensorRT {}, {}", orin ? "Orin" : "Xavier", options.runtime_version,
                     options["precision"]);
}

}  // namespace onnxscope::dla
