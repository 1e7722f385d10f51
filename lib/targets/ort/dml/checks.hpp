// DirectML's rules for a node that it has taken.
#pragma once

#include "lib/targets/ort/provider.hpp"

namespace onnxscope::dml {

/// What fails when the session is created or run.
void check_limits(const Inspection& node, const ort::Kernel& kernel);
/// What is known to give wrong results, or has failed for some users.
void check_hazards(const Inspection& node);

void reject_dead_groups(CheckContext& context);

/// Notes on the whole model: the types that the GPU must have, and what prevents graph fusion.
void note_device_types(CheckContext& context);
void note_fusion(CheckContext& context, const TargetOptions& options);

}  // namespace onnxscope::dml
