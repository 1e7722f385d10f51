// A broadcast as an explicit enlargement of the smaller operand.
#include <algorithm>
#include <array>

#include "lib/rewrite/patterns/rules.hpp"

namespace onnxscope::rewrite {
namespace {

using namespace pattern;

constexpr int64_t kMaxResizeFactor = 32;
constexpr int64_t kMaxDeconvolutionFactor = 22;

/// Repeats each element over a block of that size.
using Repeat = const Tensor* (*)(Rewrite & r, const Tensor* x, int64_t channels, const Integers& block);

const Tensor* repeat_by_resize(Rewrite& r, const Tensor* x, int64_t /*channels*/, const Integers& block) {
  require(r.opset() >= 10);
  const Tensor* scales =
      r.reals({4}, {1, 1, static_cast<double>(block[0]), static_cast<double>(block[1])}, DataType::Float);
  if (r.opset() == 10) return r.add("Resize", {x, scales});
  const Tensor* region = r.opset() < 13 ? r.reals({0}, {}, DataType::Float) : nullptr;
  return r.add("Resize", {x, region, scales},
               {{"coordinate_transformation_mode", std::string_view("asymmetric")},
                {"nearest_mode", std::string_view("floor")}});
}

const Tensor* repeat_by_deconvolution(Rewrite& r, const Tensor* x, int64_t channels, const Integers& block) {
  const auto is_own_channel = [&](int64_t input, int64_t column) { return column / (block[0] * block[1]) == input; };
  const Tensor* weights = selection_weights(r, {channels, channels, block[0], block[1]}, is_own_channel);
  return r.add("ConvTranspose", {x, weights}, {{"kernel_shape", block}, {"strides", block}});
}

const Tensor* enlarged(Rewrite& r, size_t index, Repeat repeat, int64_t max_factor) {
  const Shape& from = r.shape(index);
  const Shape& to = r.output_shape();
  require(from.rank() == 4 && from[0] == to[0]);
  const Tensor* x = r.input(index);
  if (from == to) return x;
  const int64_t channels = channel_count(to);
  if (from[1] != to[1]) x = r.add("Conv", {x, filled(r, {channels, 1, 1, 1}, 1)});

  const auto times = [&](int64_t axis) { return from[axis] == to[axis] ? 1 : static_size(to[axis]); };
  std::array factors = {factors_covering(times(2), max_factor), factors_covering(times(3), max_factor)};
  const size_t steps = std::max(factors[0].size(), factors[1].size());
  for (Integers& list : factors) list.resize(steps, 1);
  for (size_t step = 0; step < steps; ++step) x = repeat(r, x, channels, {factors[0][step], factors[1][step]});
  for (const int64_t axis : {2, 3}) {
    if (Shape(factors.at(axis - 2)).numel() != times(axis)) x = slice(r, x, {axis}, {0}, {times(axis)});
  }
  return x;
}

template <Repeat kRepeat, int64_t kMaxFactor>
void enlarge_operands(Rewrite& r) {
  require(r.output_shape().rank() == 4 && r.shape(0) != r.shape(1) && is_floating(r.output_type()));
  r.replace(r.add(r.node().op, {enlarged(r, 0, kRepeat, kMaxFactor), enlarged(r, 1, kRepeat, kMaxFactor)}));
}

}  // namespace

void add_broadcast_rewrites(RewriteRules& all) {
  const Pattern binary = any_op({"Add", "Max", "Min", "Mul", "Sub", "Sum"}, {any(), any()});
  all.push_back({"enlarge-by-resize",
                 "the same operator, with its smaller operand enlarged by Resize",
                 {binary},
                 enlarge_operands<repeat_by_resize, kMaxResizeFactor>});
  all.push_back({"enlarge-by-deconvolution",
                 "the same operator, with its smaller operand enlarged by ConvTranspose",
                 {binary},
                 enlarge_operands<repeat_by_deconvolution, kMaxDeconvolutionFactor>});
}

}  // namespace onnxscope::rewrite
