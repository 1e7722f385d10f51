#pragma once

#include <bit>
#include <ranges>
#include <utility>
#include <vector>

namespace onnxscope {

/// A list whose items never move. It grows by blocks that double, which waste less than a deque's small ones.
template <typename T>
class StableList {
 public:
  size_t size() const { return size_; }
  auto items() { return std::views::join(blocks_); }
  auto items() const { return std::views::join(blocks_); }

  const T& operator[](size_t position) const {
    const size_t block = std::bit_width(position / kFirstBlock + 1) - 1;
    return blocks_[block][position + kFirstBlock - (kFirstBlock << block)];
  }

  T& add(T item) {
    if (std::has_single_bit(size_ + kFirstBlock)) blocks_.emplace_back().reserve(size_ + kFirstBlock);
    ++size_;
    return blocks_.back().emplace_back(std::move(item));
  }

 private:
  static constexpr size_t kFirstBlock = 16;

  std::vector<std::vector<T>> blocks_;
  size_t size_ = 0;
};

}  // namespace onnxscope
