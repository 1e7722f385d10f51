// What TensorRT's ONNX parser takes, for the GPU and for DLA alike.
#pragma once

#include "lib/check/context.hpp"
#include "lib/check/data_table.hpp"
#include "lib/check/version.hpp"

namespace onnxscope::tensorrt {

const DataTable& table();

/// Whether a size limit that open sizes leave undecided is stated as a condition.
enum class OpenSizes : uint8_t { Limit, Ignore };

/// Rejects or doubts each op that the parser does not surely take. Plugins are left as they are.
void parse(CheckContext& context, const TargetOptions& options, OpenSizes open_sizes);
/// Whether the parser looks for a plugin and is known or likely to find one.
bool needs_plugin(const Op& op, const TargetOptions& options);
/// Notes that the table is that of another version.
void note_nearest_table(CheckContext& context, const TargetOptions& options);

}  // namespace onnxscope::tensorrt
