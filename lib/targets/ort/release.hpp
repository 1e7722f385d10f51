// What a release of ONNX Runtime checks when it loads a model, before any provider has a say.
#pragma once

#include "lib/check/runtime_graph.hpp"
#include "lib/check/version.hpp"

namespace onnxscope::ort {

/// The release that the tables describe.
inline constexpr Version kNewest = {.major = 1, .minor = 30};

struct Release {
  Version version;
  int newest_opset = 0;
  int newest_ir_version = 0;
  bool is_known = true;

  /// The nearest, for one that is not known.
  static Release of(Version version);
};

/// Reports an IR version or an opset that is too new. `who` is "ONNX Runtime 1.17".
void check_file_versions(RuntimeGraph& graph, const Release& release, std::string_view who);
/// Nothing loads at an opset that is too new, whatever else was found.
void reject_newer_opset(RuntimeGraph& graph, const Release& release);
/// Rejects an op without a schema, and one whose types break it.
void check_schema(Op& op);

}  // namespace onnxscope::ort
