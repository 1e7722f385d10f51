// TensorRT's plugins, and the operators that MMDeploy exports. Suppression pads its results to a fixed number.
#include "inference_rules/rules.hpp"
#include "inference_rules/shared/shapes.hpp"

namespace onnxscope::rules {
namespace {

/// The count, the boxes, their scores and their classes.
void set_detections(InferContext& n, std::string_view limit) {
  const Shape detections = as_sizes(n, {shape_of_rank_at_least(n, 1, 3)[0], n.node().integer(limit)});
  n.set_tensor(0, DataType::Int32, detections.with(1, 1));
  n.set_shape(1, detections + Shape{4});
  n.set_shape(2, detections);
  n.set_shape(3, detections);
}

void efficient_nms(InferContext& n) {
  n.set_dtype(3, DataType::Int32);
  set_detections(n, "max_output_boxes");
}

void batched_nms(InferContext& n) {
  set_detections(n, "keepTopK");
  if (n.node().op == "BatchedNMS_TRT") n.set_shape(0, n.shape(1).before(1));
}

/// Rows of batch, class and box, as NonMaxSuppression gives them.
void efficient_nms_indices(InferContext& n) {
  const Shape scores = n.shape(1, 3);
  const Dim rows = scores[0] * scores[2] * n.node().integer("max_output_boxes_per_class");
  n.set_tensor(0, DataType::Int32, as_sizes(n, {rows, 3}));
}

void pyramid_roi_align(InferContext& n) {
  const Dim size = n.node().integer("pooled_size");
  n.set_shape(0, n.shape(0, 3).before(2) + as_sizes(n, {n.shape(1, 4)[1], size, size}));
}

/// A detection is a box and its score.
template <int kBoxSize>
void mmdeploy_nms(InferContext& n) {
  const Shape detections = as_sizes(n, {n.shape(1, 3)[0], n.node().integer("keep_topk")});
  n.set_shape(0, detections + Shape{kBoxSize + 1});
  n.set_tensor(1, DataType::Int32, detections);
  n.set_tensor(2, DataType::Int32, detections);
}

template <size_t kRegions, size_t kFeatures>
void mmcv_roi_align(InferContext& n) {
  const Shape pooled = as_sizes(n, {n.node().integer("output_height"), n.node().integer("output_width")});
  n.set_shape(0, Shape{n.shape(kRegions, 2)[0], n.shape(kFeatures, 4)[1]} + pooled);
}

/// There is an offset for each position of the output.
template <size_t kWeights>
void mmcv_deform_conv(InferContext& n) {
  n.set_shape(0, Shape{n.shape(0, 4)[0], n.shape(kWeights, 4)[0]} + n.shape(1, 4).from(2));
}

void gather_top_k(InferContext& n) {
  const Shape& indices = n.shape(1);
  n.set_shape(0, indices + shape_of_rank_at_least(n, 0, indices.rank()).from(indices.rank()));
}

}  // namespace

void add_plugin_rules(InferRules& rules) {
  rules.add(kTensorRtDomains, {"EfficientNMS_TRT"}, efficient_nms);
  rules.add(kTensorRtDomains, {"EfficientNMS_ONNX_TRT"}, efficient_nms_indices);
  rules.add(kTensorRtDomains, {"BatchedNMS_TRT", "BatchedNMSDynamic_TRT"}, batched_nms);
  rules.add(kTensorRtDomains, {"PyramidROIAlign_TRT", "MultilevelCropAndResize_TRT"}, pyramid_roi_align);
  rules.add(kTensorRtDomains, {"DisentangledAttention_TRT"}, same_shape);
  rules.add(kOpenMmLabDomains, {"TRTBatchedNMS"}, mmdeploy_nms<4>);
  rules.add(kOpenMmLabDomains, {"TRTBatchedRotatedNMS"}, mmdeploy_nms<5>);
  rules.add(kOpenMmLabDomains, {"MMCVRoiAlign", "MMCVRoIAlignRotated"}, mmcv_roi_align<1, 0>);
  rules.add(kOpenMmLabDomains, {"MMCVMultiLevelRoiAlign", "MMCVMultiLevelRotatedRoiAlign"}, mmcv_roi_align<0, 1>);
  rules.add(kOpenMmLabDomains, {"MMCVDeformConv2d"}, mmcv_deform_conv<2>);
  rules.add(kOpenMmLabDomains, {"MMCVModulatedDeformConv2d"}, mmcv_deform_conv<3>);
  rules.add(kOpenMmLabDomains, {"GatherTopk"}, gather_top_k);
  rules.add(kOpenMmLabDomains, {"TRTInstanceNormalization", "ScatterND"}, same_shape);
}

}  // namespace onnxscope::rules
