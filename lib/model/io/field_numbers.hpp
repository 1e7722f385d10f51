// The field numbers of onnx.proto that are read or written. field_numbers.cpp checks them against protobuf's.
#pragma once

#include <cstdint>

namespace onnxscope::field {

namespace model {
inline constexpr int kIrVersion = 1;
inline constexpr int kGraph = 7;
inline constexpr int kOpsetImport = 8;
inline constexpr int kTrainingInfo = 20;
inline constexpr int kFunction = 25;
}  // namespace model

namespace opset {
inline constexpr int kDomain = 1;
inline constexpr int kVersion = 2;
}  // namespace opset

namespace graph {
inline constexpr int kNode = 1;
inline constexpr int kName = 2;
inline constexpr int kInitializer = 5;
inline constexpr int kInput = 11;
inline constexpr int kOutput = 12;
inline constexpr int kValueInfo = 13;
inline constexpr int kQuantizationAnnotation = 14;
inline constexpr int kSparseInitializer = 15;
}  // namespace graph

namespace function {
inline constexpr int kName = 1;
inline constexpr int kInput = 4;
inline constexpr int kOutput = 5;
inline constexpr int kNode = 7;
inline constexpr int kOpsetImport = 9;
inline constexpr int kDomain = 10;
inline constexpr int kDefault = 11;
inline constexpr int kOverload = 13;
}  // namespace function

namespace node {
inline constexpr int kInput = 1;
inline constexpr int kOutput = 2;
inline constexpr int kName = 3;
inline constexpr int kOp = 4;
inline constexpr int kAttribute = 5;
inline constexpr int kDomain = 7;
inline constexpr int kOverload = 8;
inline constexpr int kMetadata = 9;
inline constexpr int kDeviceConfiguration = 10;
}  // namespace node

namespace attribute {
inline constexpr int kName = 1;
inline constexpr int kFloat = 2;
inline constexpr int kInt = 3;
inline constexpr int kString = 4;
inline constexpr int kTensor = 5;
inline constexpr int kGraph = 6;
inline constexpr int kFloats = 7;
inline constexpr int kInts = 8;
inline constexpr int kStrings = 9;
inline constexpr int kDocString = 13;
inline constexpr int kTypeProto = 14;
inline constexpr int kType = 20;
inline constexpr int kReference = 21;
inline constexpr int kSparseTensor = 22;
/// The values of kType.
enum Type : uint8_t {
  kFloatType = 1,
  kIntType = 2,
  kStringType = 3,
  kTensorType = 4,
  kGraphType = 5,
  kFloatsType = 6,
  kIntsType = 7,
  kStringsType = 8,
  kSparseTensorType = 11,
  kTypeProtoType = 13,
};
}  // namespace attribute

namespace tensor {
inline constexpr int kDims = 1;
inline constexpr int kDataType = 2;
inline constexpr int kFloatData = 4;
inline constexpr int kInt32Data = 5;
inline constexpr int kInt64Data = 7;
inline constexpr int kName = 8;
inline constexpr int kRawData = 9;
inline constexpr int kDoubleData = 10;
inline constexpr int kUint64Data = 11;
inline constexpr int kExternalData = 13;
inline constexpr int kDataLocation = 14;
}  // namespace tensor

namespace sparse_tensor {
inline constexpr int kValues = 1;
inline constexpr int kIndices = 2;
inline constexpr int kDims = 3;
}  // namespace sparse_tensor

namespace value_info {
inline constexpr int kName = 1;
inline constexpr int kType = 2;
}  // namespace value_info

namespace type {
inline constexpr int kTensor = 1;
inline constexpr int kSequence = 4;
inline constexpr int kMap = 5;
inline constexpr int kSparseTensor = 8;
inline constexpr int kOptional = 9;
// Inside those.
inline constexpr int kElement = 1;
inline constexpr int kShape = 2;
inline constexpr int kMapValue = 2;
}  // namespace type

namespace shape {
inline constexpr int kDim = 1;
// Inside a dim.
inline constexpr int kValue = 1;
inline constexpr int kParam = 2;
}  // namespace shape

namespace training {
inline constexpr int kAlgorithm = 2;
inline constexpr int kInitializationBinding = 3;
inline constexpr int kUpdateBinding = 4;
}  // namespace training

namespace tensor_annotation {
inline constexpr int kTensorName = 1;
inline constexpr int kParameters = 2;
}  // namespace tensor_annotation

namespace sharding {
inline constexpr int kSpec = 2;
// Inside a spec.
inline constexpr int kTensorName = 1;
}  // namespace sharding

namespace entry {
inline constexpr int kKey = 1;
inline constexpr int kValue = 2;
}  // namespace entry

}  // namespace onnxscope::field
