// The key/value cache of a decoder.
#pragma once

#include <optional>

#include "lib/infer/analysis.hpp"
#include "lib/profile/count.hpp"

namespace onnxscope {

struct KvCache {
  size_t tensors = 0;
  /// Those inputs, and the outputs that continue them.
  std::vector<const Tensor*> members;
  Dim past_tokens;
  Dim added_tokens;
  /// For each sequence of the batch.
  Count bytes_per_token;
};

/// Counts the inputs that an attention operator continues, and those that are named like a cache and have an output
/// that is the same but longer on one axis.
std::optional<KvCache> find_kv_cache(const Analysis& analysis);

}  // namespace onnxscope
