#include "lib/model/io/encode.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "lib/model/io/field_numbers.hpp"
#include "lib/model/io/wire.hpp"

namespace onnxscope {
namespace {

namespace attribute = field::attribute;

std::string typed(attribute::Type type, const std::string& value) {
  return value + integer_field(attribute::kType, type);
}

template <typename T>
std::string repeated(int number, const std::vector<T>& values, auto encode_one) {
  std::string bytes;
  for (const T& value : values) bytes += encode_one(number, value);
  return bytes;
}

struct ValueEncoder {
  std::string operator()(std::monostate /*none*/) const { return {}; }
  std::string operator()(int64_t value) const {
    return typed(attribute::kIntType, integer_field(attribute::kInt, value));
  }
  std::string operator()(float value) const {
    return typed(attribute::kFloatType, float_field(attribute::kFloat, value));
  }
  std::string operator()(std::string_view value) const {
    return typed(attribute::kStringType, bytes_field(attribute::kString, value));
  }
  std::string operator()(const std::vector<int64_t>& values) const {
    return typed(attribute::kIntsType, repeated(attribute::kInts, values, integer_field));
  }
  std::string operator()(const std::vector<float>& values) const {
    return typed(attribute::kFloatsType, repeated(attribute::kFloats, values, float_field));
  }
  std::string operator()(const std::vector<std::string_view>& values) const {
    return typed(attribute::kStringsType, repeated(attribute::kStrings, values, bytes_field));
  }
  std::string operator()(const std::shared_ptr<const Constant>& constant) const {
    return typed(attribute::kTensorType, bytes_field(attribute::kTensor, constant->encoded));
  }
  std::string operator()(const std::shared_ptr<const Graph>& graph) const {
    return typed(attribute::kGraphType, bytes_field(attribute::kGraph, graph->encoded));
  }
  std::string operator()(const std::shared_ptr<const DeclaredType>& type) const {
    return typed(attribute::kTypeProtoType, bytes_field(attribute::kTypeProto, encode_type(*type)));
  }
};

std::string encode_shape(const std::vector<DeclaredDim>& dims) {
  std::string bytes;
  for (const DeclaredDim& dim : dims) {
    std::string entry;
    if (dim.size) entry = integer_field(field::shape::kValue, *dim.size);
    if (!dim.size && !dim.name.empty()) entry = bytes_field(field::shape::kParam, dim.name);
    bytes += bytes_field(field::shape::kDim, entry);
  }
  return bytes;
}

void append_little_endian(std::string& bytes, uint64_t bits, int width) {
  for (int shift = 0; shift < width; shift += 8) bytes += static_cast<char>(bits >> static_cast<unsigned>(shift));
}

/// Rounds to the nearest 16-bit float with this many mantissa bits, ties to even.
uint64_t narrow_float(double value, int mantissa_bits) {
  const int bias = (1 << (14 - mantissa_bits)) - 1;
  const uint64_t sign = std::signbit(value) ? 0x8000U : 0U;
  const uint64_t infinity = static_cast<uint64_t>(2 * bias + 1) << static_cast<unsigned>(mantissa_bits);
  if (!std::isfinite(value)) return std::isnan(value) ? 0x7FFFU : sign | infinity;
  const int exponent = value == 0 ? 1 - bias : std::max(std::ilogb(value), 1 - bias);
  const auto units = static_cast<uint64_t>(std::nearbyint(std::ldexp(std::abs(value), mantissa_bits - exponent)));
  // The leading 1 of `units` carries into the exponent.
  const uint64_t bits = (static_cast<uint64_t>(exponent + bias - 1) << static_cast<unsigned>(mantissa_bits)) + units;
  return sign | std::min(bits, infinity);
}

uint64_t bits_of(DataType dtype, double value) {
  switch (dtype) {
    case DataType::Double: return std::bit_cast<uint64_t>(value);
    case DataType::Float16: return narrow_float(value, 10);
    case DataType::BFloat16: return narrow_float(value, 7);
    default: return std::bit_cast<uint32_t>(static_cast<float>(value));
  }
}

}  // namespace

std::string encode_attribute(const Attribute& attribute) {
  return bytes_field(field::attribute::kName, attribute.name) + std::visit(ValueEncoder(), attribute.value);
}

std::string encode_node(const Node& node, std::span<const std::string_view> names) {
  const auto tensor_field = [&](int number, TensorId id) {
    return bytes_field(number, id == kNoTensor ? std::string_view() : names[id]);
  };
  std::string bytes = repeated(field::node::kInput, node.inputs, tensor_field);
  bytes += repeated(field::node::kOutput, node.outputs, tensor_field);
  bytes += bytes_field(field::node::kName, node.name) + bytes_field(field::node::kOp, node.op);
  for (const Attribute& attribute : node.attributes) {
    bytes += bytes_field(field::node::kAttribute, encode_attribute(attribute));
  }
  if (!node.domain.empty()) bytes += bytes_field(field::node::kDomain, node.domain);
  if (!node.overload.empty()) bytes += bytes_field(field::node::kOverload, node.overload);
  return bytes;
}

std::string encode_type(const DeclaredType& type) {
  std::string tensor = integer_field(field::type::kElement, static_cast<int64_t>(type.dtype));
  if (type.shape) tensor += bytes_field(field::type::kShape, encode_shape(*type.shape));
  std::string bytes = bytes_field(field::type::kTensor, tensor);
  const auto wrap = [&](int number) { bytes = bytes_field(number, bytes_field(field::type::kElement, bytes)); };
  if (type.kind == ValueKind::Sequence) wrap(field::type::kSequence);
  if (type.optional) wrap(field::type::kOptional);
  return bytes;
}

std::string encode_value_info(std::string_view name, const DeclaredType& type) {
  return bytes_field(field::value_info::kName, name) + bytes_field(field::value_info::kType, encode_type(type));
}

std::string encode_tensor(std::string_view name, DataType dtype, std::span<const int64_t> dims, std::string_view raw) {
  std::string bytes;
  for (const int64_t dim : dims) bytes += integer_field(field::tensor::kDims, dim);
  bytes += integer_field(field::tensor::kDataType, static_cast<int64_t>(dtype));
  return bytes + bytes_field(field::tensor::kName, name) + bytes_field(field::tensor::kRawData, raw);
}

std::string encode_opset(std::string_view domain, int version) {
  return bytes_field(field::opset::kDomain, domain) + integer_field(field::opset::kVersion, version);
}

std::string raw_integers(DataType dtype, std::span<const int64_t> values) {
  std::string bytes;
  for (const int64_t value : values) append_little_endian(bytes, static_cast<uint64_t>(value), bit_width(dtype));
  return bytes;
}

std::string raw_reals(DataType dtype, std::span<const double> values) {
  std::string bytes;
  for (const double value : values) append_little_endian(bytes, bits_of(dtype, value), bit_width(dtype));
  return bytes;
}

}  // namespace onnxscope
