// The blocked layout of a CNN that ONNX Runtime has saved fully optimised. Shapes stay [N, C, H, W], with C padded.
#include "inference_rules/rules.hpp"
#include "inference_rules/shared/shapes.hpp"

namespace onnxscope::rules {
namespace {

/// The convolution that reads the result settles its channels.
void reorder_input(InferContext& n) {
  const Shape& given = shape_of_rank_at_least(n, 0, 2);
  const Shape x = n.node().flag("channels_last") ? to_channels_first(given) : given;
  const Dim narrow = ceil_div(x[1], 8) * 8;
  const Dim wide = ceil_div(x[1], 16) * 16;
  const std::string why = "the channels are padded to blocks of 8 or of 16, depending on the CPU";
  n.set_shape(0, x.with(1, narrow == wide ? wide : n.opaque_dim(why, narrow, wide)));
}

void reorder_output(InferContext& n) {
  const Shape& x = shape_of_rank_at_least(n, 0, 2);
  const Shape out = as_sizes(n, x.with(1, n.node().integer("channels")).dims());
  n.set_shape(0, n.node().flag("channels_last") ? to_channels_last(out) : out);
}

void blocked_upsample(InferContext& n) {
  const Shape scales = as_sizes(n, Shape(n.node().integers("scales")).dims());
  Shape out = n.shape(0, scales.rank());
  for (int64_t i = 0; i < out.rank(); ++i) out[i] = out[i] * scales[i];
  n.set_shape(0, out);
}

}  // namespace

void add_nchwc_rules(InferRules& rules) {
  rules.add(kNchwc, {"ReorderInput"}, reorder_input);
  rules.add(kNchwc, {"ReorderOutput"}, reorder_output);
  rules.add(kNchwc, {"Upsample"}, blocked_upsample);
}

}  // namespace onnxscope::rules
