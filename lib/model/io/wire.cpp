#include "lib/model/io/wire.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace onnxscope {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

static_assert(std::endian::native == std::endian::little, "fixed-width values are copied as they are stored");

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kStartGroup = 3, kFixed32 = 5 };

constexpr size_t kMaxVarintLength = 10;
constexpr unsigned kWireTypeBits = 3;

[[noreturn]] void truncated() {
  throw WireError("it ends in the middle of a field, so it is truncated or damaged");
}

// A stream per varint: one over the whole file would stop at 2 GB.
uint64_t take_varint(std::string_view& bytes) {
  if (const auto first = bytes.empty() ? UINT8_MAX : static_cast<uint8_t>(bytes.front()); first <= INT8_MAX) {
    bytes.remove_prefix(1);
    return first;
  }
  CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(std::min(bytes.size(), kMaxVarintLength)));
  uint64_t value = 0;
  if (!stream.ReadVarint64(&value)) truncated();
  bytes.remove_prefix(stream.CurrentPosition());
  return value;
}

std::string_view take(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) truncated();
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

/// ONNX has no groups, but protobuf skips one as it does any field that it does not know.
void skip_group(uint32_t start_tag, std::string_view& bytes) {
  CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(std::min<size_t>(bytes.size(), INT32_MAX)));
  if (!google::protobuf::internal::WireFormatLite::SkipField(&stream, start_tag)) {
    throw WireError("it is not in protobuf's format");
  }
  bytes.remove_prefix(stream.CurrentPosition());
}

std::string varint(uint64_t value) {
  std::array<uint8_t, kMaxVarintLength> buffer{};
  return {buffer.data(), CodedOutputStream::WriteVarint64ToArray(value, buffer.data())};
}

std::string tag(int number, WireType type) {
  return varint(static_cast<uint32_t>(number) << kWireTypeBits | type);
}

}  // namespace

void Field::append_to(std::vector<int64_t>& list) const {
  for (std::string_view rest = bytes; !rest.empty();) list.push_back(static_cast<int64_t>(take_varint(rest)));
}

void Field::append_to(std::vector<float>& list) const {
  for (std::string_view rest = bytes; !rest.empty();) {
    std::memcpy(&list.emplace_back(), take(rest, sizeof(float)).data(), sizeof(float));
  }
}

Fields& Fields::operator++() {
  field_ = {};
  if (rest_.empty()) return *this;
  const std::string_view start = rest_;
  const uint64_t tag = take_varint(rest_);
  const uint64_t wire_type = tag & ((1U << kWireTypeBits) - 1);
  if (tag > UINT32_MAX || tag >> kWireTypeBits == 0) throw WireError("it is not in protobuf's format");
  field_.number = static_cast<int>(tag >> kWireTypeBits);

  if (wire_type == kVarint) {
    const std::string_view value = rest_;
    field_.scalar = take_varint(rest_);
    field_.bytes = value.substr(0, value.size() - rest_.size());
  } else if (wire_type == kDelimited) {
    field_.delimited = true;
    const uint64_t length = take_varint(rest_);
    field_.bytes = take(rest_, length);
  } else if (wire_type == kFixed32 || wire_type == kFixed64) {
    field_.bytes = take(rest_, wire_type == kFixed32 ? sizeof(uint32_t) : sizeof(uint64_t));
    std::memcpy(&field_.scalar, field_.bytes.data(), field_.bytes.size());
  } else if (wire_type == kStartGroup) {
    skip_group(static_cast<uint32_t>(tag), rest_);
  } else {
    throw WireError("it is not in protobuf's format");
  }
  field_.whole = start.substr(0, start.size() - rest_.size());
  return *this;
}

std::string field_header(int number, size_t length) {
  return tag(number, kDelimited) + varint(length);
}

std::string bytes_field(int number, std::string_view bytes) {
  return field_header(number, bytes.size()).append(bytes);
}

std::string integer_field(int number, int64_t value) {
  return tag(number, kVarint) + varint(static_cast<uint64_t>(value));
}

std::string float_field(int number, float value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(float)>>(value);
  return tag(number, kFixed32).append(bytes.data(), bytes.size());
}

}  // namespace onnxscope
