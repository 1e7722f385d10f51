#pragma once

#include <string>

#include "lib/check/placement.hpp"

namespace onnxscope::dla {

/// The shell command that builds the configuration that was checked.
std::string trtexec_command(const std::filesystem::path& model, const Analysis& analysis, const TargetOptions& options);

}  // namespace onnxscope::dla
