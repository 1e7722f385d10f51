#include "lib/model/type_set.hpp"

#include <algorithm>

namespace onnxscope {
namespace {

uint32_t bit_of(DataType dtype) {
  return 1U << static_cast<unsigned>(dtype);
}

size_t position_of(bool sequence, bool optional) {
  return (sequence ? 1 : 0) + (optional ? 2 : 0);
}

bool unwrap(std::string_view& name, std::string_view wrapper) {
  if (!name.starts_with(wrapper) || !name.ends_with(')')) return false;
  name = name.substr(wrapper.size(), name.size() - wrapper.size() - 1);
  return true;
}

}  // namespace

TypeSet TypeSet::parse(std::string_view list) {
  TypeSet types;
  while (!list.empty()) {
    const size_t end = std::min(list.find(','), list.size());
    types.add(list.substr(0, end));
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return types;
}

void TypeSet::add(std::string_view name) {
  const bool optional = unwrap(name, "optional(");
  const bool sequence = unwrap(name, "seq(");
  has_maps = has_maps || name.starts_with("map(");
  unwrap(name, "tensor(");
  if (constexpr std::string_view kSparse = "sparse_"; name.starts_with(kSparse)) name.remove_prefix(kSparse.size());
  if (const auto dtype = parse_data_type(name)) masks.at(position_of(sequence, optional)) |= bit_of(*dtype);
}

void TypeSet::add(DataType dtype) {
  masks[0] |= bit_of(dtype);
}

bool TypeSet::contains(DataType dtype, ValueKind kind, bool optional) const {
  // The types of a map's keys and values are not tracked, alone or in a sequence.
  if (kind == ValueKind::Map || (kind == ValueKind::Sequence && has_maps)) return has_maps;
  return (masks.at(position_of(kind == ValueKind::Sequence, optional)) & bit_of(dtype)) != 0;
}

std::string format_as(const TypeSet& types) {
  std::string text;
  for (int64_t number = 1; to_data_type(number) != DataType::Unknown; ++number) {
    if (!types.contains(to_data_type(number))) continue;
    if (!text.empty()) text += ", ";
    text += to_string(to_data_type(number));
  }
  return text.empty() ? "no plain tensor" : text;
}

}  // namespace onnxscope
