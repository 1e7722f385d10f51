// The steps of the optimiser. Each is tried on one op, and says whether it changed the graph.
#pragma once

#include <string>
#include <unordered_map>

#include "lib/targets/ort/optimizer/known_shapes.hpp"
#include "lib/targets/ort/optimizer/optimizer.hpp"

namespace onnxscope::optimizer {

struct Context {
  RuntimeGraph& graph;
  const Options& options;
  KnownShapes shapes;
  /// The first op seen for each computation.
  std::unordered_map<std::string, Op*> computations;
  /// The axis order of Transposes that stand for several.
  std::unordered_map<const Op*, std::vector<int64_t>> merged_perms;

  bool since(int major, int minor) const { return options.version >= Version{major, minor}; }
  /// An initializer that is also listed as an input can be overridden, so it is none.
  bool is_fixed(const Tensor* tensor) const { return graph.is_constant(tensor) && !shapes.is_overridable(*tensor); }
  std::optional<std::vector<double>> numbers(const Tensor* tensor) const;
  std::optional<double> scalar(const Tensor* tensor) const;
  /// The op that makes this tensor, if it is `name` and nothing else reads the tensor.
  Op* exclusive(const Tensor* tensor, std::string_view name) const;
};

bool fold_constants(Context& context, Op& op);
bool remove_no_op(Context& context, Op& op);
bool remove_duplicate(Context& context, Op& op);
bool fuse_reshape(Context& context, Op& op);

bool merge_into_convolution(Context& context, Op& op);
bool merge_padding(Context& context, Op& op);
bool merge_redundant_input(Context& context, Op& op);
bool merge_transposes(Context& context, Op& op);
bool fuse_gemm(Context& context, Op& op);
bool fuse_gelu(Context& context, Op& op);
bool fuse_layer_norm(Context& context, Op& op);

}  // namespace onnxscope::optimizer
