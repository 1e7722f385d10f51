// Operators that move, make or only describe data, and do no arithmetic.
#include <algorithm>

#include "profilers/rules.hpp"

namespace onnxscope::costs {
namespace {

std::optional<int64_t> packed_table(const CostContext& n, size_t input) {
  if (n.input_type(input) != DataType::Uint8) return std::nullopt;
  return (n.input(input).numel() * (8 / std::clamp<int64_t>(n.node().integer("bits", 4), 1, 8))).constant();
}

}  // namespace

void add_movement_rules(CostRules& rules) {
  rules.add({"Dropout", "Flatten", "Identity", "Optional", "OptionalGetElement", "Reshape", "SequenceAt", "Squeeze",
             "Unsqueeze"},
            {.values = {0}, .reads = Reads::Nothing});
  rules.add({"SequenceConstruct", "SequenceErase", "SequenceInsert"}, {.reads = Reads::Nothing});
  rules.add({"Constant", "OptionalHasElement", "SequenceEmpty", "SequenceLength", "Shape", "Size"},
            {.values = {}, .reads = Reads::Nothing});
  rules.add({"If", "Loop", "Scan", "SequenceMap"}, {.values = {}});

  rules.add({"Compress", "Gather", "GatherElements", "GatherND", "Slice"}, {.values = {0}, .reads = Reads::Selection});
  rules.add(kMicrosoft, {"GatherND"}, {.values = {0}, .reads = Reads::Selection});
  rules.add(kMicrosoft, {"GatherBlockQuantized"},
            {.values = {0}, .reads = Reads::Selection, .packed_weights = packed_table});

  rules.add({"BitCast", "Cast", "CastLike", "CenterCropPad", "ConcatFromSequence", "DepthToSpace", "Expand",
             "MaxUnpool", "MemcpyFromHost", "MemcpyToHost", "Pad", "ReverseSequence", "SpaceToDepth", "Split",
             "SplitToSequence", "Tile", "Transpose", "Trilu"},
            {.values = {0}});
  rules.add(kMicrosoft, {"Trilu"}, {.values = {0}});
  rules.add({"Concat"}, {});
  rules.add(kMicrosoft, {"QLinearConcat"}, {.values = {2, 5, 8, 11, 14, 17, 20, 23}});
  rules.add({"Scatter", "ScatterElements", "ScatterND"}, {.values = {2}});
  rules.add({"BlackmanWindow", "ConstantOfShape", "EyeLike", "HammingWindow", "HannWindow", "MelWeightMatrix", "OneHot",
             "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Range", "TensorScatter"},
            {.values = {}});
  rules.add(kOnnxMl,
            {"ArrayFeatureExtractor", "CastMap", "CategoryMapper", "DictVectorizer", "FeatureVectorizer",
             "LabelEncoder", "OneHotEncoder", "ZipMap"},
            {.values = {}});

  rules.add(kMicrosoft, {"ExpandDims"}, {.values = {0}, .reads = Reads::Nothing});
  rules.add({"Crop", "DynamicSlice"}, {.values = {0}, .reads = Reads::Selection});
  rules.add(kMicrosoft, {"RelativePositionBias", "RemovePadding", "TorchEmbedding"},
            {.values = {0}, .reads = Reads::Selection});
  rules.add(kOpenMmLabDomains, {"GatherTopk"}, {.values = {0}, .reads = Reads::Selection});
  rules.add(kOpenMmLabDomains, {"ScatterND"}, {.values = {2}});
  rules.add(kMicrosoft, {"BitmaskDropout", "Pad", "RestorePadding", "SampleOp", "UnfoldTensor"}, {.values = {0}});
  rules.add(kNchwc, {"ReorderInput", "ReorderOutput"}, {});
  rules.add({"GivenTensorFill"}, {.values = {}});
  rules.add(kMicrosoft, {"Range"}, {.values = {}});
}

}  // namespace onnxscope::costs
