// Normalisations and softmax: a fixed number of operations for each element.
#include "profilers/rules.hpp"

namespace onnxscope::costs {
namespace {

constexpr int kAffine = 2;          // scale, shift
constexpr int kRootMeanSquare = 4;  // square, sum, divide, scale
constexpr int kStandardize = 7;     // sum, subtract, square, sum, divide, scale, shift
constexpr int kSoftmax = 5;         // max, subtract, exp, sum, divide

template <int kOps>
Cost per_element(const CostContext& n) {
  return {.other_ops = n.outputs() * kOps};
}

/// A square and a sum over the neighbouring channels, then a power and a division.
Cost local_response(const CostContext& n) {
  return {.other_ops = n.outputs() * (Count(n.node().integer("size")) + 3)};
}

}  // namespace

void add_normalization_rules(CostRules& rules) {
  // The running mean and variance are not learnt, and frameworks do not count them as parameters.
  rules.add({"BatchNormalization"}, {.cost = per_element<kAffine>, .values = {0, 1, 2}});
  rules.add({"GroupNormalization", "InstanceNormalization", "LayerNormalization", "MeanVarianceNormalization"},
            {.cost = per_element<kStandardize>});
  rules.add({"LpNormalization", "RMSNormalization", "SimplifiedLayerNormalization"},
            {.cost = per_element<kRootMeanSquare>});
  rules.add({"Hardmax", "LogSoftmax", "Softmax"}, {.cost = per_element<kSoftmax>});
  rules.add({"LRN"}, {.cost = local_response});
  rules.add(kOnnxMl, {"Normalizer"}, {.cost = per_element<kRootMeanSquare>});
  rules.add(kMicrosoft, {"GroupNorm"}, {.cost = per_element<kStandardize>});
  rules.add(kMicrosoft, {"SkipGroupNorm", "SkipLayerNormalization"}, {.cost = per_element<1 + kStandardize>});
  rules.add(kMicrosoft, {"SkipSimplifiedLayerNormalization"}, {.cost = per_element<1 + kRootMeanSquare>});
  rules.add(kMicrosoft, {"EmbedLayerNormalization"}, {.cost = per_element<2 + kStandardize>});
  rules.add(kMicrosoft, {"BiasSoftmax"}, {.cost = per_element<1 + kSoftmax>});
  rules.add(kMicrosoft, {"QLinearSoftmax"}, {.cost = per_element<kSoftmax>, .values = {0}});
  rules.add(kMicrosoft, {"QEmbedLayerNormalization"},
            {.cost = per_element<2 + kStandardize>, .values = {2, 3, 4, 5, 6}});
  rules.add(kMicrosoft, {"QOrderedLayerNormalization"}, {.cost = per_element<kStandardize>, .values = {0, 2, 3}});
  rules.add(kMicrosoft, {"GatedRMSNorm"}, {.cost = per_element<2 + kRootMeanSquare>});
  rules.add(kMicrosoft, {"EngramGate"}, {.cost = per_element<3 + 2 * kRootMeanSquare>});
  rules.add(kOpenMmLabDomains, {"TRTInstanceNormalization"}, {.cost = per_element<kStandardize>});
}

}  // namespace onnxscope::costs
