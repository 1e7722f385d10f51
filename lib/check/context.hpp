// What a target works on while it checks one model.
#pragma once

#include <unordered_map>
#include <vector>

#include "lib/check/diagnostics.hpp"
#include "lib/graph/editable_graph.hpp"
#include "lib/infer/context.hpp"

namespace onnxscope {

/// The inputs and outputs that a device's kernel keeps in host memory, with a bit for each.
struct HostTensors {
  uint32_t inputs = 0;
  uint32_t outputs = 0;

  bool has_input(size_t index) const { return index < 32 && (inputs >> index & 1U) != 0; }
  bool has_output(size_t index) const { return index < 32 && (outputs >> index & 1U) != 0; }
};

class CheckContext {
 public:
  CheckContext(const Analysis& analysis, const InferRules& rules);

  Status status(const Op& op) const { return diagnostics.status(op); }
  bool is_on_target(const Op& op) const { return onnxscope::is_on_target(status(op)); }
  /// The shape's number of elements is at most `most`, with what the facts decide already taken out.
  const Condition& has_at_most(const Shape& shape, int64_t most);

  /// The model as the runtime sees it, which changes as the runtime folds and fuses nodes.
  EditableGraph graph;
  Diagnostics diagnostics;
  std::vector<HostTensors> host_tensors;  // by Op::index
  const InferRules& infer_rules;

 private:
  using SizeQuestion = std::pair<Shape, int64_t>;
  struct SizeQuestionHash {
    size_t operator()(const SizeQuestion& question) const;
  };

  // A model has few distinct shapes, and multiplying one out is slow.
  std::unordered_map<SizeQuestion, Condition, SizeQuestionHash> size_answers_;
};

}  // namespace onnxscope
