// Reductions, pools and selections: one operation for each element that is looked at.
#include "profilers/rules.hpp"

namespace onnxscope::costs {
namespace {

template <int kOps>
Cost per_input(const CostContext& n) {
  return {.other_ops = Count(n.input(0)) * kOps};
}

Cost pool(const CostContext& n) {
  return {.other_ops = n.outputs() * Count(Shape(n.node().integers("kernel_shape")))};
}

/// Their work depends on the algorithm or on the data. They have no MACs all the same.
Cost not_modelled(const CostContext& /*n*/) {
  throw Unknown("its other operations depend on the algorithm or the data");
}

/// One row of coefficients for each score.
Cost linear_model(const CostContext& n) {
  return {.macs = Count(n.output()[0]) * n.node().list_size("coefficients")};
}

}  // namespace

void add_reduction_rules(CostRules& rules) {
  const CostRule single_pass = {.cost = per_input<1>, .values = {0}};
  rules.add({"ArgMax", "ArgMin", "Col2Im", "GlobalAveragePool", "GlobalMaxPool", "NegativeLogLikelihoodLoss", "NonZero",
             "ReduceLogSum", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum", "TopK"},
            single_pass);
  rules.add(kMicrosoft, {"QLinearGlobalAveragePool", "QLinearReduceMean", "ReduceSumInteger"}, single_pass);
  rules.add(kNchwc, {"GlobalAveragePool", "GlobalMaxPool"}, single_pass);
  rules.add({"GlobalLpPool", "ReduceL1", "ReduceL2", "ReduceLogSumExp", "ReduceSumSquare"},
            {.cost = per_input<2>, .values = {0}});
  rules.add({"SoftmaxCrossEntropyLoss"}, {.cost = per_input<5>, .values = {0}});
  rules.add({"AveragePool", "LpPool", "MaxPool"}, {.cost = pool});
  rules.add(kMicrosoft, {"MaxpoolWithMask", "NhwcMaxPool", "QLinearAveragePool"}, {.cost = pool, .values = {0}});
  rules.add(kNchwc, {"AveragePool", "MaxPool"}, {.cost = pool});
  rules.add(kOnnxMl, {"LinearClassifier", "LinearRegressor"}, {.cost = linear_model, .contracts = true});

  const CostRule unknown_work = {.cost = not_modelled, .values = {}};
  rules.add({"DFT", "Det", "ImageDecoder", "MaxRoiPool", "Multinomial", "NonMaxSuppression", "RegexFullMatch", "STFT",
             "StringConcat", "StringNormalizer", "StringSplit", "TfIdfVectorizer", "Unique"},
            unknown_work);
  rules.add(kOnnxMl,
            {"SVMClassifier", "SVMRegressor", "TreeEnsemble", "TreeEnsembleClassifier", "TreeEnsembleRegressor"},
            unknown_work);
  rules.add(kMicrosoft,
            {"BifurcationDetector", "DynamicTimeWarping", "Inverse", "Irfft", "IsAllFinite", "NGramHashMapping",
             "NGramRepeatBlock", "Rfft", "Tokenizer", "Unique"},
            unknown_work);
  rules.add(kTensorRtDomains, {"BatchedNMSDynamic_TRT", "BatchedNMS_TRT", "EfficientNMS_ONNX_TRT", "EfficientNMS_TRT"},
            unknown_work);
  rules.add(kOpenMmLabDomains, {"TRTBatchedNMS", "TRTBatchedRotatedNMS"}, unknown_work);
  rules.add("ai.onnx.preview.training", {"Adagrad", "Adam", "Momentum"}, unknown_work);
}

}  // namespace onnxscope::costs
