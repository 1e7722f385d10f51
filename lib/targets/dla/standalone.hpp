// A build with no GPU fallback, in which the whole model must become one DLA loadable.
#pragma once

#include "lib/check/context.hpp"
#include "lib/targets/dla/platform.hpp"

namespace onnxscope::dla {

/// Rejects each node that needs the GPU, and a model of several subgraphs.
void require_standalone(CheckContext& context, const Platform& platform, size_t subgraphs);
/// For a model with no fallback: notes what such a build would need besides.
void note_standalone_needs(CheckContext& context, const Platform& platform);

}  // namespace onnxscope::dla
