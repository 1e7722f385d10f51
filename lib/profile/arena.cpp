#include "lib/profile/arena.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace onnxscope {
namespace {

// Placing by size compares every pair of tensors.
constexpr size_t kMaxTensorsToPlaceBySize = 3000;

class Arena {
 public:
  Wide size() const { return size_; }

  Wide allocate(Wide bytes) {
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [room, offset] = *fit;
      remove_gap(offset);
      if (room > bytes) add_gap(offset + bytes, room - bytes);
      return offset;
    }
    Wide offset = size_;
    if (!gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == size_) {
      offset = gaps_.rbegin()->first;
      remove_gap(offset);
    }
    size_ = offset + bytes;
    return offset;
  }

  void release(Wide offset, Wide bytes) {
    if (gaps_.contains(offset + bytes)) bytes += remove_gap(offset + bytes);
    if (auto before = gaps_.lower_bound(offset); before != gaps_.begin()) {
      --before;
      if (before->first + before->second == offset) {
        offset = before->first;
        bytes += remove_gap(offset);
      }
    }
    add_gap(offset, bytes);
  }

 private:
  void add_gap(Wide offset, Wide bytes) {
    gaps_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }

  Wide remove_gap(Wide offset) {
    const Wide bytes = gaps_.extract(offset).mapped();
    by_size_.erase({bytes, offset});
    return bytes;
  }

  std::map<Wide, Wide> gaps_;
  std::set<std::pair<Wide, Wide>> by_size_;
  Wide size_ = 0;
};

/// Each tensor takes the tightest gap when it is written.
Wide place_in_order(const Timeline& timeline, const std::vector<Wide>& sizes) {
  Arena arena;
  std::vector<Wide> offsets(sizes.size());
  const auto begin = [&](size_t i) {
    if (sizes[i] > 0) offsets[i] = arena.allocate(sizes[i]);
  };
  const auto end = [&](size_t i) {
    if (sizes[i] > 0) arena.release(offsets[i], sizes[i]);
  };
  timeline.replay(begin, [](size_t /*now*/) {}, end);
  return arena.size();
}

/// The largest tensor first, each at the lowest offset that is free for its whole life.
Wide place_by_size(const Timeline& timeline, const std::vector<Wide>& sizes) {
  struct Block {
    Wide start;
    Wide end;
    size_t first;
    size_t last;
  };
  std::vector<size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return sizes[i]; });
  std::vector<Block> blocks;  // by start
  Wide size = 0;
  for (const size_t i : order) {
    const Lifetime& life = timeline.lifetimes[i];
    Wide start = 0;
    for (const Block& block : blocks) {
      if (block.start >= start + sizes[i]) break;
      if (block.first <= life.last && life.first <= block.last) start = std::max(start, block.end);
    }
    const Block placed{.start = start, .end = start + sizes[i], .first = life.first, .last = life.last};
    blocks.insert(std::ranges::upper_bound(blocks, start, {}, &Block::start), placed);
    size = std::max(size, placed.end);
  }
  return size;
}

}  // namespace

std::optional<Wide> plan_arena(const Timeline& timeline) {
  if (!timeline.unsized.empty()) return std::nullopt;
  std::vector<Wide> sizes;
  for (const Lifetime& lifetime : timeline.lifetimes) {
    // A plan is made before the data is seen, so it must leave room for the most that it can produce.
    const auto largest = lifetime.bytes.number() ? lifetime.bytes : lifetime.bytes.largest();
    const auto bytes = largest ? largest->number() : std::nullopt;
    if (!bytes) return std::nullopt;
    sizes.push_back((*bytes + kArenaAlignment - 1) / kArenaAlignment * kArenaAlignment);
  }
  const Wide in_order = place_in_order(timeline, sizes);
  return sizes.size() > kMaxTensorsToPlaceBySize ? in_order : std::min(in_order, place_by_size(timeline, sizes));
}

}  // namespace onnxscope
