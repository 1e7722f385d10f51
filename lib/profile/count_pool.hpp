// A model repeats few shapes many times, so each count is worked out and stored once.
#pragma once

#include <optional>

#include "lib/infer/value.hpp"
#include "lib/profile/count.hpp"
#include "lib/support/hash_map.hpp"

namespace onnxscope {

class CountPool {
 public:
  /// An equal count that shares its storage with the others.
  Count shared(const Count& count) { return count.is_zero() ? count : *counts_.insert(count).first; }
  /// As byte_size. The shape must outlive the pool.
  std::optional<Count> bytes_of(const Shape& shape, DataType dtype);
  std::optional<Count> bytes_of(const Value& value);

 private:
  struct TypedShape {
    const Shape* shape;
    DataType dtype;

    bool operator==(const TypedShape& other) const { return dtype == other.dtype && *shape == *other.shape; }
  };
  struct Hash {
    size_t operator()(const TypedShape& key) const;
    size_t operator()(const Count& count) const { return count.hash(); }
  };

  HashMap<TypedShape, std::optional<Count>, Hash> bytes_;
  HashSet<Count, Hash> counts_;
};

}  // namespace onnxscope
