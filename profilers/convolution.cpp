// Convolutions: one MAC for each kernel tap, padded taps included. Adding the bias is not a MAC.
#include "profilers/rules.hpp"

namespace onnxscope::costs {
namespace {

/// The weights are [M, C/group, kernel...], so the group is already in the number of taps.
template <size_t kWeights, size_t kBias>
Cost conv(const CostContext& n) {
  return {.macs = n.outputs() * Count(n.input(kWeights).from(1)), .other_ops = n.has_input(kBias) ? n.outputs() : 0};
}

Cost conv_integer(const CostContext& n) {
  return {.macs = n.outputs() * Count(n.input(1).from(1))};
}

/// The weights are [C, M/group, kernel...], and every input element meets all of its channel's.
template <size_t kBias>
Cost conv_transpose(const CostContext& n) {
  return {.macs = Count(n.input(0)) * Count(n.input(1).from(1)), .other_ops = n.has_input(kBias) ? n.outputs() : 0};
}

/// Each tap is first sampled from four neighbours.
template <size_t kWeights, size_t kBias, size_t kMask>
Cost deform_conv(const CostContext& n) {
  Cost cost = conv<kWeights, kBias>(n);
  const Count samples = Count(n.output().with(1, n.input(0)[1])) * Count(n.input(kWeights).from(2));
  cost.other_ops += samples * (n.has_input(kMask) ? 5 : 4);
  return cost;
}

template <size_t kInput, int64_t kAxis>
Filter convolution_filter(const Node& /*node*/) {
  return {.input = kInput, .summed_axis = kAxis};
}

template <size_t kInput, size_t kZeroPoint>
Filter quantized_filter(const Node& /*node*/) {
  return {.input = kInput, .summed_axis = 1, .zero_point_input = kZeroPoint};
}

}  // namespace

void add_convolution_rules(CostRules& rules) {
  const CostRule plain = {.cost = conv<1, 2>, .contracts = true, .filter = convolution_filter<1, 1>};
  rules.add({"Conv", "CausalConvWithState"}, plain);
  rules.add(kMicrosoft, {"CausalConvWithState", "FusedConv", "NhwcFusedConv"}, plain);
  rules.add(kNchwc, {"Conv"}, plain);
  rules.add(kMicrosoft, {"NhwcConv"}, {.cost = conv<1, 2>, .contracts = true, .filter = convolution_filter<1, -1>});
  rules.add({"ConvTranspose"}, {.cost = conv_transpose<2>, .contracts = true, .filter = convolution_filter<1, 0>});
  rules.add({"DeformConv"},
            {.cost = deform_conv<1, 3, 4>, .contracts = true, .values = {0, 1, 3}, .filter = convolution_filter<1, 1>});
  rules.add({"ConvInteger"},
            {.cost = conv_integer, .contracts = true, .values = {0, 1}, .filter = quantized_filter<1, 3>});
  const CostRule qlinear = {
      .cost = conv<3, 8>, .contracts = true, .values = {0, 3, 8}, .quantized = true, .filter = quantized_filter<3, 5>};
  rules.add({"QLinearConv"}, qlinear);
  rules.add(kMicrosoft, {"QLinearConv"}, qlinear);
  rules.add(kMicrosoft, {"ConvTransposeWithDynamicPads"},
            {.cost = conv_transpose<3>, .contracts = true, .values = {0, 1, 3}, .filter = convolution_filter<1, 0>});
  rules.add(kMicrosoft, {"VarlenCausalConvWithState"}, {.cost = conv<1, 3>, .contracts = true, .values = {0, 1, 3}});
  rules.add(kMicrosoft, {"WordConvEmbedding"}, {.cost = data_dependent, .contracts = true, .values = {1, 2, 3}});
  rules.add(kOpenMmLabDomains, {"MMCVDeformConv2d"},
            {.cost = deform_conv<2, kAbsent, kAbsent>, .contracts = true, .values = {0, 2}});
  rules.add(kOpenMmLabDomains, {"MMCVModulatedDeformConv2d"},
            {.cost = deform_conv<3, 4, 2>, .contracts = true, .values = {0, 3, 4}});
}

}  // namespace onnxscope::costs
