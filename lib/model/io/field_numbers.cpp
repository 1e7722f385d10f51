// Checks at compile time that our field numbers are those of protobuf's generated code.
#include "lib/model/io/field_numbers.hpp"

#include <onnx/onnx_pb.h>

namespace onnxscope::field {

static_assert(model::kIrVersion == onnx::ModelProto::kIrVersionFieldNumber);
static_assert(model::kGraph == onnx::ModelProto::kGraphFieldNumber);
static_assert(model::kOpsetImport == onnx::ModelProto::kOpsetImportFieldNumber);
static_assert(model::kFunction == onnx::ModelProto::kFunctionsFieldNumber);

static_assert(opset::kDomain == onnx::OperatorSetIdProto::kDomainFieldNumber);
static_assert(opset::kVersion == onnx::OperatorSetIdProto::kVersionFieldNumber);

static_assert(graph::kNode == onnx::GraphProto::kNodeFieldNumber);
static_assert(graph::kName == onnx::GraphProto::kNameFieldNumber);
static_assert(graph::kInitializer == onnx::GraphProto::kInitializerFieldNumber);
static_assert(graph::kInput == onnx::GraphProto::kInputFieldNumber);
static_assert(graph::kOutput == onnx::GraphProto::kOutputFieldNumber);
static_assert(graph::kValueInfo == onnx::GraphProto::kValueInfoFieldNumber);
static_assert(graph::kSparseInitializer == onnx::GraphProto::kSparseInitializerFieldNumber);

static_assert(function::kName == onnx::FunctionProto::kNameFieldNumber);
static_assert(function::kInput == onnx::FunctionProto::kInputFieldNumber);
static_assert(function::kOutput == onnx::FunctionProto::kOutputFieldNumber);
static_assert(function::kNode == onnx::FunctionProto::kNodeFieldNumber);
static_assert(function::kOpsetImport == onnx::FunctionProto::kOpsetImportFieldNumber);
static_assert(function::kDomain == onnx::FunctionProto::kDomainFieldNumber);
static_assert(function::kDefault == onnx::FunctionProto::kAttributeProtoFieldNumber);
static_assert(function::kOverload == onnx::FunctionProto::kOverloadFieldNumber);

static_assert(node::kInput == onnx::NodeProto::kInputFieldNumber);
static_assert(node::kOutput == onnx::NodeProto::kOutputFieldNumber);
static_assert(node::kName == onnx::NodeProto::kNameFieldNumber);
static_assert(node::kOp == onnx::NodeProto::kOpTypeFieldNumber);
static_assert(node::kAttribute == onnx::NodeProto::kAttributeFieldNumber);
static_assert(node::kDomain == onnx::NodeProto::kDomainFieldNumber);
static_assert(node::kOverload == onnx::NodeProto::kOverloadFieldNumber);
static_assert(node::kMetadata == onnx::NodeProto::kMetadataPropsFieldNumber);

static_assert(attribute::kName == onnx::AttributeProto::kNameFieldNumber);
static_assert(attribute::kFloat == onnx::AttributeProto::kFFieldNumber);
static_assert(attribute::kInt == onnx::AttributeProto::kIFieldNumber);
static_assert(attribute::kString == onnx::AttributeProto::kSFieldNumber);
static_assert(attribute::kTensor == onnx::AttributeProto::kTFieldNumber);
static_assert(attribute::kGraph == onnx::AttributeProto::kGFieldNumber);
static_assert(attribute::kFloats == onnx::AttributeProto::kFloatsFieldNumber);
static_assert(attribute::kInts == onnx::AttributeProto::kIntsFieldNumber);
static_assert(attribute::kStrings == onnx::AttributeProto::kStringsFieldNumber);
static_assert(attribute::kDocString == onnx::AttributeProto::kDocStringFieldNumber);
static_assert(attribute::kTypeProto == onnx::AttributeProto::kTpFieldNumber);
static_assert(attribute::kType == onnx::AttributeProto::kTypeFieldNumber);
static_assert(attribute::kReference == onnx::AttributeProto::kRefAttrNameFieldNumber);
static_assert(attribute::kSparseTensor == onnx::AttributeProto::kSparseTensorFieldNumber);
static_assert(int{attribute::kFloatType} == onnx::AttributeProto::FLOAT);
static_assert(int{attribute::kIntType} == onnx::AttributeProto::INT);
static_assert(int{attribute::kStringType} == onnx::AttributeProto::STRING);
static_assert(int{attribute::kTensorType} == onnx::AttributeProto::TENSOR);
static_assert(int{attribute::kGraphType} == onnx::AttributeProto::GRAPH);
static_assert(int{attribute::kFloatsType} == onnx::AttributeProto::FLOATS);
static_assert(int{attribute::kIntsType} == onnx::AttributeProto::INTS);
static_assert(int{attribute::kStringsType} == onnx::AttributeProto::STRINGS);
static_assert(int{attribute::kSparseTensorType} == onnx::AttributeProto::SPARSE_TENSOR);
static_assert(int{attribute::kTypeProtoType} == onnx::AttributeProto::TYPE_PROTO);

static_assert(tensor::kDims == onnx::TensorProto::kDimsFieldNumber);
static_assert(tensor::kDataType == onnx::TensorProto::kDataTypeFieldNumber);
static_assert(tensor::kFloatData == onnx::TensorProto::kFloatDataFieldNumber);
static_assert(tensor::kInt32Data == onnx::TensorProto::kInt32DataFieldNumber);
static_assert(tensor::kInt64Data == onnx::TensorProto::kInt64DataFieldNumber);
static_assert(tensor::kName == onnx::TensorProto::kNameFieldNumber);
static_assert(tensor::kRawData == onnx::TensorProto::kRawDataFieldNumber);
static_assert(tensor::kDoubleData == onnx::TensorProto::kDoubleDataFieldNumber);
static_assert(tensor::kUint64Data == onnx::TensorProto::kUint64DataFieldNumber);
static_assert(tensor::kExternalData == onnx::TensorProto::kExternalDataFieldNumber);
static_assert(tensor::kDataLocation == onnx::TensorProto::kDataLocationFieldNumber);

static_assert(sparse_tensor::kValues == onnx::SparseTensorProto::kValuesFieldNumber);
static_assert(sparse_tensor::kIndices == onnx::SparseTensorProto::kIndicesFieldNumber);
static_assert(sparse_tensor::kDims == onnx::SparseTensorProto::kDimsFieldNumber);

static_assert(value_info::kName == onnx::ValueInfoProto::kNameFieldNumber);
static_assert(value_info::kType == onnx::ValueInfoProto::kTypeFieldNumber);

static_assert(type::kTensor == onnx::TypeProto::kTensorTypeFieldNumber);
static_assert(type::kSequence == onnx::TypeProto::kSequenceTypeFieldNumber);
static_assert(type::kMap == onnx::TypeProto::kMapTypeFieldNumber);
static_assert(type::kSparseTensor == onnx::TypeProto::kSparseTensorTypeFieldNumber);
static_assert(type::kOptional == onnx::TypeProto::kOptionalTypeFieldNumber);
static_assert(type::kElement == onnx::TypeProto::Tensor::kElemTypeFieldNumber);
static_assert(type::kElement == onnx::TypeProto::SparseTensor::kElemTypeFieldNumber);
static_assert(type::kElement == onnx::TypeProto::Sequence::kElemTypeFieldNumber);
static_assert(type::kElement == onnx::TypeProto::Optional::kElemTypeFieldNumber);
static_assert(type::kShape == onnx::TypeProto::Tensor::kShapeFieldNumber);
static_assert(type::kShape == onnx::TypeProto::SparseTensor::kShapeFieldNumber);
static_assert(type::kMapValue == onnx::TypeProto::Map::kValueTypeFieldNumber);

static_assert(shape::kDim == onnx::TensorShapeProto::kDimFieldNumber);
static_assert(shape::kValue == onnx::TensorShapeProto::Dimension::kDimValueFieldNumber);
static_assert(shape::kParam == onnx::TensorShapeProto::Dimension::kDimParamFieldNumber);

static_assert(entry::kKey == onnx::StringStringEntryProto::kKeyFieldNumber);
static_assert(entry::kValue == onnx::StringStringEntryProto::kValueFieldNumber);

static_assert(model::kTrainingInfo == onnx::ModelProto::kTrainingInfoFieldNumber);
static_assert(training::kAlgorithm == onnx::TrainingInfoProto::kAlgorithmFieldNumber);
static_assert(training::kInitializationBinding == onnx::TrainingInfoProto::kInitializationBindingFieldNumber);
static_assert(training::kUpdateBinding == onnx::TrainingInfoProto::kUpdateBindingFieldNumber);

static_assert(graph::kQuantizationAnnotation == onnx::GraphProto::kQuantizationAnnotationFieldNumber);
static_assert(tensor_annotation::kTensorName == onnx::TensorAnnotation::kTensorNameFieldNumber);
static_assert(tensor_annotation::kParameters == onnx::TensorAnnotation::kQuantParameterTensorNamesFieldNumber);

static_assert(node::kDeviceConfiguration == onnx::NodeProto::kDeviceConfigurationsFieldNumber);
static_assert(sharding::kSpec == onnx::NodeDeviceConfigurationProto::kShardingSpecFieldNumber);
static_assert(sharding::kTensorName == onnx::ShardingSpecProto::kTensorNameFieldNumber);

}  // namespace onnxscope::field
