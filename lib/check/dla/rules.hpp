// The causes of DLA findings.
#pragma once

#include "lib/check/placement.hpp"

namespace onnxscope::dla {

inline constexpr Rule kUnknownVersion = {
    .id = "dla/unknown-version",
    .title = "The rules of this TensorRT version are not known for this chip",
    .evidence = Evidence::Inferred,
    .remedy = "Name a documented version with --runtime-version: 7.1 to 8.5 on Xavier, 8.4 to 10.7 on Orin.",
};

inline constexpr Rule kDynamicShape = {
    .id = "dla/dynamic-shape",
    .title = "DLA needs every size to be fixed when the engine is built",
    .evidence = Evidence::Documented,
    .remedy = "Give the sizes with --shape or --dim, and build with the same minimum, optimum and maximum shape.",
};

inline constexpr Rule kUnknownShape = {
    .id = "dla/unknown-shape",
    .title = "A shape is not known, so the limits cannot be checked",
    .evidence = Evidence::Inferred,
    .remedy = "Run `onnxscope infer` to see where the shape is lost, and state it with --shape.",
};

inline constexpr Rule kDataDependentShape = {
    .id = "dla/data-dependent-shape",
    .title = "DLA has no tensors whose size depends on data",
    .evidence = Evidence::Documented,
    .remedy = "Cut the model before the node that selects by value, and run the rest on the GPU.",
};

inline constexpr Rule kUnknownOperator = {
    .id = "dla/unknown-operator",
    .title = "It is not known how TensorRT builds this operator",
    .evidence = Evidence::Inferred,
    .remedy = "Build with trtexec --verbose to see its layers. A plugin always runs on the GPU.",
};

inline constexpr Rule kUnsupportedLayer = {
    .id = "dla/unsupported-layer",
    .title = "DLA has no layer for this operator",
    .evidence = Evidence::Documented,
    .remedy =
        "Replace it with operators that DLA has, move it to the start or the end of the model, or allow GPU fallback.",
};

inline constexpr Rule kDataType = {
    .id = "dla/data-type",
    .title = "DLA computes in FP16 and INT8 only",
    .evidence = Evidence::Log,
    .remedy = "Keep integer and Boolean tensors out of the part that is to run on DLA.",
};

inline constexpr Rule kTensorSize = {
    .id = "dla/tensor-size",
    .title = "A dim of a tensor is beyond DLA's limit",
    .evidence = Evidence::Documented,
    .remedy =
        "Use a smaller input, split the tensor, or cut the model before it (for a detector, before the head is "
        "flattened).",
};

inline constexpr Rule kBatchSize = {
    .id = "dla/batch-size",
    .title = "The batch is beyond DLA's limit",
    .evidence = Evidence::Documented,
    .remedy = "Use a smaller batch. All dims before the last three count as batch.",
};

inline constexpr Rule kRank = {
    .id = "dla/rank",
    .title = "This layer needs tensors of rank 4",
    .evidence = Evidence::Documented,
    .remedy = "Keep tensors as N x C x H x W around it, with dims of 1 where needed.",
};

inline constexpr Rule kLowRank = {
    .id = "dla/low-rank",
    .title = "TensorRT reshapes a tensor of lower rank on the GPU, before and after the layer",
    .evidence = Evidence::Log,
    .remedy = "The layer runs on DLA, but the build needs GPU fallback. Keep tensors at rank 4 to avoid that.",
};

inline constexpr Rule kComputedWeights = {
    .id = "dla/computed-weights",
    .title = "The parameters of this layer are not constants",
    .evidence = Evidence::Inferred,
    .remedy = "Export the weights as initializers.",
};

inline constexpr Rule kConvolutionLimit = {
    .id = "dla/convolution-limit",
    .title = "A convolution's attribute is beyond DLA's limit",
    .evidence = Evidence::Documented,
    .remedy = "Split the convolution into smaller ones, or pad its input with a convolution of its own.",
};

inline constexpr Rule kConvolutionBuffer = {
    .id = "dla/convolution-buffer",
    .title = "A convolution does not fit DLA's convolution buffer",
    .evidence = Evidence::Documented,
    .remedy =
        "Reduce the input's width or channels or the kernel's height, or use --precision int8, which needs half the "
        "room.",
};

inline constexpr Rule kDeconvolutionLimit = {
    .id = "dla/deconvolution-limit",
    .title = "A transposed convolution's attribute is beyond DLA's limit",
    .evidence = Evidence::Documented,
    .remedy = "Use a kernel equal to the stride with no padding and one group, or a nearest Resize followed by a Conv.",
};

inline constexpr Rule kPoolingLimit = {
    .id = "dla/pooling-limit",
    .title = "A pool's attribute is beyond DLA's limit",
    .evidence = Evidence::Documented,
    .remedy = "Use a chain of smaller pools: two 5x5 pools of stride 1 make a 9x9.",
};

inline constexpr Rule kPoolingPadding = {
    .id = "dla/pooling-padding",
    .title = "Xavier counts padding in an average",
    .evidence = Evidence::Documented,
    .remedy = "Export AveragePool with count_include_pad=1.",
};

inline constexpr Rule kPoolingCeilMode = {
    .id = "dla/pooling-ceil-mode",
    .title = "It is not documented whether DLA pools with ceil_mode",
    .evidence = Evidence::Inferred,
    .remedy = "Use ceil_mode=0 with explicit padding at the end.",
};

inline constexpr Rule kActivation = {
    .id = "dla/activation",
    .title = "DLA does not have this activation",
    .evidence = Evidence::Documented,
    .remedy = "Use Relu, Sigmoid, Tanh, LeakyRelu or a Clip from 0 to at most 127. SiLU, as Sigmoid and Mul, runs too.",
};

inline constexpr Rule kElementwiseOperation = {
    .id = "dla/elementwise-operation",
    .title = "DLA does not have this element-wise operation",
    .evidence = Evidence::Documented,
    .remedy = "Write a division by a constant as a Mul, and a negation as a Mul by -1.",
};

inline constexpr Rule kElementwiseBroadcast = {
    .id = "dla/elementwise-broadcast",
    .title = "DLA does not broadcast these shapes",
    .evidence = Evidence::Log,
    .remedy =
        "Enlarge the smaller input to the other's shape first, with a nearest Resize or a ConvTranspose whose kernel "
        "is its stride. Fold a constant into the Conv before it.",
};

inline constexpr Rule kComparison = {
    .id = "dla/comparison",
    .title = "DLA compares only in INT8 on Orin, straight into a cast",
    .evidence = Evidence::Documented,
    .remedy = "Use --precision int8 and follow the comparison with a Cast, or move it off DLA.",
};

inline constexpr Rule kReduce = {
    .id = "dla/reduce",
    .title = "DLA does not have this reduction",
    .evidence = Evidence::Log,
    .remedy =
        "For a mean over H and W use AveragePool with that window, or a chain of them above 8x8. For a maximum use "
        "MaxPool.",
};

inline constexpr Rule kConcat = {
    .id = "dla/concat",
    .title = "DLA joins two or more tensors along the channels only",
    .evidence = Evidence::Documented,
    .remedy = "Concatenate along C while the tensors have rank 4, or cut the model before this node.",
};

inline constexpr Rule kSlice = {
    .id = "dla/slice",
    .title = "DLA slices only with constant bounds and steps of 1, and not the batch",
    .evidence = Evidence::Documented,
    .remedy = "Slice C, H or W of a rank-4 tensor with a step of 1. A strided Conv can stand in for a strided slice.",
};

inline constexpr Rule kShuffle = {
    .id = "dla/shuffle",
    .title = "DLA reshapes and transposes only from rank 4 to rank 4, keeping the batch",
    .evidence = Evidence::Log,
    .remedy =
        "Keep rank 4: use a 1x1 Conv in place of Flatten and Gemm, and for a channel shuffle. Or cut the model before "
        "this node.",
};

inline constexpr Rule kResize = {
    .id = "dla/resize",
    .title = "DLA resizes only by whole constant scales, in a few modes",
    .evidence = Evidence::Documented,
    .remedy =
        "Give scales [1, 1, h, w] instead of sizes: up to 32 for nearest with asymmetric and floor, up to 4 for linear "
        "with half_pixel.",
};

inline constexpr Rule kSoftmax = {
    .id = "dla/softmax",
    .title = "DLA runs Softmax only on Orin, within limits",
    .evidence = Evidence::Documented,
    .remedy =
        "Apply it along C, H or W of a rank-4 tensor at opset 13 or later, or leave it to the code after the model.",
};

inline constexpr Rule kMatMul = {
    .id = "dla/matmul",
    .title = "DLA multiplies matrices only by a constant, as a 1x1 convolution",
    .evidence = Evidence::Log,
    .remedy =
        "Use a Conv where one factor is a weight. A product of two computed tensors, as in attention, has to run on "
        "the GPU.",
};

inline constexpr Rule kLrn = {
    .id = "dla/lrn",
    .title = "DLA normalises across 3, 5, 7 or 9 channels only",
    .evidence = Evidence::Documented,
    .remedy = "Use one of those sizes.",
};

inline constexpr Rule kIdentity = {
    .id = "dla/identity",
    .title = "It is not known whether TensorRT removes a copy before it places layers",
    .evidence = Evidence::Inferred,
    .remedy = "Remove the node from the model.",
};

inline constexpr Rule kQuantization = {
    .id = "dla/quantization",
    .title = "DLA does not take QuantizeLinear and DequantizeLinear nodes",
    .evidence = Evidence::Documented,
    .remedy = "Strip them and pass their scales as a calibration cache; NVIDIA's qdq-translator does both.",
};

inline constexpr Rule kSubgraphLimit = {
    .id = "dla/subgraph-limit",
    .title = "The model splits into more DLA subgraphs than a core takes",
    .evidence = Evidence::Log,
    .remedy = "Remove the fallbacks between DLA nodes, the most frequent first; each joins two subgraphs.",
};

}  // namespace onnxscope::dla
