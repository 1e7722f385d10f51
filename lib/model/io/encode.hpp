// Our plain types as the bytes of ONNX's messages.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "lib/model/graph.hpp"

namespace onnxscope {

/// A subgraph is given as it was stored. The writer encodes edited ones.
std::string encode_attribute(const Attribute& attribute);
/// `stored` is the old message, if there is one. What it has beside the name and the type is kept.
std::string encode_value_info(std::string_view name, const DeclaredType& type, std::string_view stored = {});
/// A stored tensor with this raw data, whose bytes `storage` owns.
Constant make_constant(Storage& storage, std::string_view name, DataType dtype, std::span<const int64_t> dims,
                       std::string_view raw);
std::string encode_opset(std::string_view domain, int version);

/// Elements as raw_data holds them. Reals may be of float, double, float16 or bfloat16.
std::string raw_integers(DataType dtype, std::span<const int64_t> values);
std::string raw_reals(DataType dtype, std::span<const double> values);

}  // namespace onnxscope
