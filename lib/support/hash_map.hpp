// Flat hash tables, for lookups that every node makes. Unlike in the standard ones, an insertion moves the entries.
#pragma once

#include <ankerl/unordered_dense.h>

namespace onnxscope {

template <typename Key, typename Mapped, typename Hash = ankerl::unordered_dense::hash<Key>>
using HashMap = ankerl::unordered_dense::map<Key, Mapped, Hash>;

template <typename Key, typename Hash = ankerl::unordered_dense::hash<Key>>
using HashSet = ankerl::unordered_dense::set<Key, Hash>;

}  // namespace onnxscope
