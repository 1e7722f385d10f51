// DirectML's rules for one node.
#pragma once

#include "lib/targets/ort/provider.hpp"

namespace onnxscope::dml {

/// Why the provider passes on a node that it has a kernel for.
std::optional<ort::Refusal> veto(const Inspection& at, const ort::Kernel& kernel);
/// For a node that it takes: what fails when the session is created or run.
void check_limits(const Inspection& at, const ort::Kernel& kernel);
/// Likewise, what is known to give wrong numbers or has failed for some users.
void check_hazards(const Inspection& at);

}  // namespace onnxscope::dml
