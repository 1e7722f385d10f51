#include "lib/profile/count_pool.hpp"

#include "lib/profile/cost_rule.hpp"
#include "lib/symbolic/pool.hpp"

namespace onnxscope {

size_t CountPool::Hash::operator()(const TypedShape& key) const {
  auto hash = static_cast<size_t>(key.dtype);
  for (const Dim& dim : *key.shape) hash = mix_hash(hash, dim.hash());
  return hash;
}

std::optional<Count> CountPool::bytes_of(const Shape& shape, DataType dtype) {
  const TypedShape key{&shape, dtype};
  if (const auto found = bytes_.find(key); found != bytes_.end()) return found->second;
  return bytes_.emplace(key, byte_size(shape, dtype)).first->second;
}

std::optional<Count> CountPool::bytes_of(const Value& value) {
  return value.shape && value.present != Truth::No ? bytes_of(*value.shape, value.dtype) : byte_size(value);
}

}  // namespace onnxscope
