// The entry point of shape inference.
#pragma once

#include "lib/infer/analysis.hpp"
#include "lib/infer/context.hpp"
#include "lib/infer/shape_options.hpp"

namespace onnxscope {

/// Whether an If whose condition is decided also tries the branch that it does not take.
enum class DeadBranches : uint8_t { Skip, Probe };

/// Throws InputError for a malformed model or option. A model that cannot run gives an Analysis with a failure.
Analysis analyze(const Model& model, const InferRules& rules, const ShapeOptions& options = {},
                 DeadBranches dead_branches = DeadBranches::Skip);

}  // namespace onnxscope
