#pragma once

#include <memory>
#include <utility>
#include <vector>

namespace onnxscope {

/// A list that every node has, and that is empty in nearly all. It then takes a third of the room of a vector.
template <typename T>
class RareList {
 public:
  RareList() = default;
  RareList(std::vector<T> items) {
    if (!items.empty()) items_ = std::make_unique<std::vector<T>>(std::move(items));
  }
  RareList(const RareList& other) : RareList(std::vector<T>(other.begin(), other.end())) {}
  RareList(RareList&&) noexcept = default;
  RareList& operator=(RareList other) noexcept {
    items_ = std::move(other.items_);
    return *this;
  }

  bool empty() const { return items_ == nullptr; }
  size_t size() const { return empty() ? 0 : items_->size(); }
  const T* begin() const { return empty() ? nullptr : items_->data(); }
  const T* end() const { return begin() + size(); }
  const T& operator[](size_t position) const { return (*items_)[position]; }
  const T& front() const { return items_->front(); }
  const T& back() const { return items_->back(); }

  void clear() { items_.reset(); }
  void push_back(T item) {
    if (empty()) items_ = std::make_unique<std::vector<T>>();
    items_->push_back(std::move(item));
  }

 private:
  std::unique_ptr<std::vector<T>> items_;
};

}  // namespace onnxscope
