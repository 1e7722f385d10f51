// Rewrites of element-wise operators.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "lib/rewrite/recipes.hpp"

namespace onnxscope::rewrite {
namespace {

constexpr int64_t kMaxResize = 32;
constexpr int64_t kMaxDeconvolution = 22;

/// A node with one constant operand that varies only by channel: x * scale + shift.
struct ChannelMap {
  const Tensor* x = nullptr;
  Reals scale;
  Reals shift;
};

ChannelMap channel_map(const Patch& p) {
  const Step& step = p.step();
  const size_t side = Patch::is_stored(step.input(1)) ? 1 : 0;
  require(Patch::is_stored(step.input(side)) && (side == 1 || !step.is("Div")) && p.opset() >= 7);
  const Shape& y = p.output();
  require(is_floating(p.dtype()) && y.rank() >= 3 && p.input(1 - side) == y);
  const Shape constant = Shape::filled(y.rank() - p.input(side).rank(), 1) + p.input(side);
  require(constant.with(1, 1).numel() == 1);

  const Reals values = p.contents(step.input(side));
  ChannelMap map{.x = step.input(1 - side)};
  for (int64_t channel = 0; channel < Patch::channels(y); ++channel) {
    const double c = values.at(values.size() == 1 ? 0 : channel);
    std::pair<double, double> line = {1, c};
    if (step.is("Mul")) line = {c, 0};
    if (step.is("Div")) line = {1 / c, 0};
    if (step.is("Sub")) line = side == 1 ? std::pair(1.0, -c) : std::pair(-1.0, c);
    map.scale.push_back(line.first);
    map.shift.push_back(line.second);
  }
  return map;
}

void fold_into_convolution(Patch& p) {
  const ChannelMap map = channel_map(p);
  const Step* convolution = map.x->producer;
  require(convolution != nullptr && convolution->is("Conv"));
  p.absorb(*map.x);
  const size_t channels = map.scale.size();
  Reals bias = convolution->input(2) == nullptr ? Reals(channels, 0) : p.contents(convolution->input(2));
  for (size_t channel = 0; channel < channels; ++channel)
    bias.at(channel) = bias.at(channel) * map.scale[channel] + map.shift[channel];

  const Tensor* filter = convolution->inputs.at(1);
  TensorId scaled = filter->id;
  if (std::ranges::any_of(map.scale, [](double scale) { return scale != 1; })) {
    Reals weights = p.contents(filter);
    for (size_t i = 0; i < weights.size(); ++i) weights[i] *= map.scale[i / (weights.size() / channels)];
    scaled = p.reals(filter->value.stored->dims, weights);
  }
  p.add("Conv", {convolution->inputs.at(0)->id, scaled, p.reals({std::ssize(bias)}, bias)},
        convolution->node->attributes);
}

void multiply_by_reciprocal(Patch& p) {
  require(Patch::is_stored(p.step().input(1)) && is_floating(p.dtype()) && p.opset() >= 7);
  Reals values = p.contents(p.step().input(1));
  for (double& value : values) value = 1 / value;
  const bool loses_digits =
      p.dtype() == DataType::Float16 && std::ranges::any_of(values, [](double v) { return std::abs(v) < 0x1p-14; });
  require(!loses_digits, "the reciprocal is too small for float16");
  p.add("Mul", {p.in(), p.reals(p.step().input(1)->value.stored->dims, values)});
}

void map_by_normalization(Patch& p) {
  const ChannelMap map = channel_map(p);
  p.scale_channels(map.x->id, map.scale, map.shift);
}

void negate_by_product(Patch& p) {
  require(is_floating(p.dtype()) && p.opset() >= 7);
  p.add("Mul", {p.in(), p.scalar(-1)});
}

/// Repeats each element over a block of that size.
using Repeat = TensorId (*)(Patch& p, TensorId x, int64_t channels, const Integers& block);

TensorId repeat_by_resize(Patch& p, TensorId x, int64_t /*channels*/, const Integers& block) {
  require(p.opset() >= 10);
  const TensorId scales =
      p.reals({4}, {1, 1, static_cast<double>(block[0]), static_cast<double>(block[1])}, DataType::Float);
  if (p.opset() == 10) return p.add("Resize", {x, scales});
  const TensorId region = p.opset() < 13 ? p.reals({0}, {}, DataType::Float) : kNoTensor;
  return p.add("Resize", {x, region, scales},
               {{"coordinate_transformation_mode", std::string_view("asymmetric")},
                {"nearest_mode", std::string_view("floor")}});
}

TensorId repeat_by_deconvolution(Patch& p, TensorId x, int64_t channels, const Integers& block) {
  const Integers dims = {channels, channels, block[0], block[1]};
  const Reals weights =
      selection_weights(dims, [&](int64_t input, int64_t column) { return column / (block[0] * block[1]) == input; });
  return p.add("ConvTranspose", {x, p.reals(dims, weights)}, {{"kernel_shape", block}, {"strides", block}});
}

TensorId enlarged(Patch& p, size_t index, Repeat repeat, int64_t largest_block) {
  const Shape& from = p.input(index);
  const Shape& to = p.output();
  require(from.rank() == 4 && from[0] == to[0]);
  TensorId x = p.in(index);
  if (from == to) return x;
  const int64_t channels = Patch::channels(to);
  if (from[1] != to[1]) x = p.add("Conv", {x, p.reals({channels, 1, 1, 1}, Reals(channels, 1))});

  const auto times = [&](int64_t axis) { return from[axis] == to[axis] ? 1 : Patch::fixed(to[axis]); };
  std::array factors = {factors_covering(times(2), largest_block), factors_covering(times(3), largest_block)};
  const size_t steps = std::max(factors[0].size(), factors[1].size());
  for (Integers& list : factors) list.resize(steps, 1);
  for (size_t step = 0; step < steps; ++step) x = repeat(p, x, channels, {factors[0][step], factors[1][step]});
  for (const int64_t axis : {2, 3}) {
    if (Shape(factors.at(axis - 2)).numel() != times(axis)) x = p.slice(x, {axis}, {0}, {times(axis)});
  }
  return x;
}

void enlarge_operands(Patch& p, Repeat repeat, int64_t largest_block) {
  require(p.step().inputs.size() == 2 && p.output().rank() == 4 && p.input(0) != p.input(1) && is_floating(p.dtype()));
  p.add(p.node().op, {enlarged(p, 0, repeat, largest_block), enlarged(p, 1, repeat, largest_block)});
}

/// A product in place of the usual division, because ONNX Runtime fuses that pattern into Gelu again.
void write_out_gelu(Patch& p) {
  const TensorId x = p.in();
  TensorId gate = kNoTensor;
  if (p.node().text("approximate", "none") == "tanh") {
    const double slope = std::sqrt(2 / std::numbers::pi);
    const TensorId curve = p.add("Mul", {p.add("Mul", {x, x}), p.scalar(slope * 0.044715)});
    gate = p.add("Tanh", {p.add("Mul", {x, p.add("Add", {curve, p.scalar(slope)})})});
  } else {
    gate = p.add("Erf", {p.add("Mul", {x, p.scalar(1 / std::numbers::sqrt2)})});
  }
  p.add("Mul", {x, p.add("Add", {p.add("Mul", {gate, p.scalar(0.5)}), p.scalar(0.5)})});
}

TensorId cast(Patch& p, TensorId x, DataType to) {
  return p.add("Cast", {x}, {{"to", static_cast<int64_t>(to)}});
}

/// In float, because a runtime that lacks this operator tends to lack arithmetic on float16 too.
void write_out_normalization(Patch& p) {
  require(!p.node().flag("training_mode") && p.node().flag("spatial", true) && p.opset() >= 7 && p.input().rank() >= 2);
  Reals scale = p.contents(p.step().input(1));
  Reals shift = p.contents(p.step().input(2));
  const Reals mean = p.contents(p.step().input(3));
  const Reals variance = p.contents(p.step().input(4));
  for (size_t channel = 0; channel < scale.size(); ++channel) {
    scale[channel] /= std::sqrt(variance.at(channel) + p.node().real("epsilon", 1e-5F));
    shift.at(channel) -= mean.at(channel) * scale[channel];
  }
  Integers dims(p.input().rank(), 1);
  dims[1] = std::ssize(scale);
  const bool is_half = p.dtype() == DataType::Float16;
  const DataType type = is_half ? DataType::Float : p.dtype();
  const TensorId x = is_half ? cast(p, p.in(), type) : p.in();
  const TensorId y = p.add("Add", {p.add("Mul", {x, p.reals(dims, scale, type)}), p.reals(dims, shift, type)});
  if (is_half) cast(p, y, p.dtype());
}

void clip_by_extremes(Patch& p) {
  require(p.opset() >= 11 && (p.in(1) != kNoTensor || p.in(2) != kNoTensor));
  const TensorId raised = p.in(1) == kNoTensor ? p.in() : p.add("Max", {p.in(), p.in(1)});
  if (p.in(2) != kNoTensor) p.add("Min", {raised, p.in(2)});
}

void compute_in_float(Patch& p) {
  require(p.dtype() == DataType::Float16 && p.opset() >= 6);
  std::vector<TensorId> inputs;
  for (const Tensor* input : p.step().inputs) {
    const TensorId id = input != nullptr ? input->id : kNoTensor;
    inputs.push_back(input != nullptr && input->value.dtype == DataType::Float16 ? cast(p, id, DataType::Float) : id);
  }
  cast(p, p.add(p.node().op, inputs, p.node().attributes), DataType::Float16);
}

}  // namespace

void add_elementwise_recipes(Recipes& all) {
  const std::vector<std::string_view> arithmetic = {"Add", "Div", "Mul", "Sub"};
  const std::vector<std::string_view> broadcasting = {"Add", "Max", "Min", "Mul", "Sub", "Sum"};
  all.push_back({"fold-into-convolution", arithmetic, "the weights of the Conv before it", fold_into_convolution});
  all.push_back({"reciprocal", {"Div"}, "a Mul by the reciprocal", multiply_by_reciprocal});
  all.push_back({"channel-scale", arithmetic, "a BatchNormalization", map_by_normalization});
  all.push_back({"negate-by-product", {"Neg"}, "a Mul by -1", negate_by_product});
  all.push_back({"enlarge-by-resize", broadcasting, "the same with its operand enlarged by Resize",
                 [](Patch& p) { enlarge_operands(p, repeat_by_resize, kMaxResize); }});
  all.push_back({"enlarge-by-deconvolution", broadcasting, "the same with its operand enlarged by ConvTranspose",
                 [](Patch& p) { enlarge_operands(p, repeat_by_deconvolution, kMaxDeconvolution); }});
  all.push_back({"write-out-gelu", {"Gelu"}, "Erf or Tanh with products and sums", write_out_gelu});
  all.push_back({"write-out-normalization", {"BatchNormalization"}, "a Mul and an Add", write_out_normalization});
  all.push_back({"clip-by-extremes", {"Clip"}, "Max and Min", clip_by_extremes});
  all.push_back({"compute-in-float",
                 {"Add",
                  "ConvTranspose",
                  "CumSum",
                  "DepthToSpace",
                  "Div",
                  "Gather",
                  "GatherElements",
                  "Gemm",
                  "GlobalAveragePool",
                  "GlobalMaxPool",
                  "InstanceNormalization",
                  "LayerNormalization",
                  "LogSoftmax",
                  "MatMul",
                  "Mul",
                  "PRelu",
                  "Pad",
                  "Pow",
                  "ReduceMean",
                  "ReduceSum",
                  "ScatterND",
                  "Slice",
                  "Softmax",
                  "Sub",
                  "Transpose"},
                 "the same in float, between Casts",
                 compute_in_float});
}

}  // namespace onnxscope::rewrite
