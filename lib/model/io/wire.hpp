// Protobuf's wire format one field at a time, so that a payload can be stepped over or copied without being read.
#pragma once

#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "lib/support/error.hpp"

namespace onnxscope {

class WireError : public InputError {
 public:
  using InputError::InputError;
};

/// A field that holds one message occurs twice, which means that the two are to be merged.
class RepeatedMessage : public WireError {
 public:
  RepeatedMessage() : WireError("it repeats a field that holds one message") {}
};

struct Field {
  int number = 0;
  bool delimited = false;
  uint64_t scalar = 0;     // a varint, or the bits of a fixed-width value
  std::string_view bytes;  // the value, as it is encoded
  std::string_view whole;  // with its tag and length

  int64_t integer() const { return static_cast<int64_t>(scalar); }
  /// Both take a packed list or a single entry.
  void append_to(std::vector<int64_t>& list) const;
  void append_to(std::vector<float>& list) const;
};

/// A range over the fields of a message. Throws WireError.
class Fields {
 public:
  explicit Fields(std::string_view message) : rest_(message) { ++*this; }

  Fields begin() const { return *this; }
  static std::default_sentinel_t end() { return {}; }
  const Field& operator*() const { return field_; }
  Fields& operator++();
  bool operator==(std::default_sentinel_t /*end*/) const { return field_.number == 0; }

 private:
  std::string_view rest_;
  Field field_;
};

/// The tag and length that go before a length-delimited value.
std::string field_header(int number, size_t length);
std::string bytes_field(int number, std::string_view bytes);
std::string integer_field(int number, int64_t value);
std::string float_field(int number, float value);

}  // namespace onnxscope
