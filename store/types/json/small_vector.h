#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <new>
#include <span>
#include <type_traits>

namespace aerie::store::json {

// A vector of plain items that allocates nothing for the first few, so that a simple command never does.
template <class Item, std::size_t inline_capacity>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<Item>);

 public:
  // With `= default`, value-initialization would zero the buffer.
  SmallVector() {}
  SmallVector(const SmallVector&) = delete;
  SmallVector& operator=(const SmallVector&) = delete;
  ~SmallVector() {
    if (is_allocated()) std::free(items_);
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Item* begin() { return items_; }
  Item* end() { return items_ + size_; }
  const Item* begin() const { return items_; }
  const Item* end() const { return items_ + size_; }
  Item& operator[](std::size_t index) { return items_[index]; }
  const Item& operator[](std::size_t index) const { return items_[index]; }
  std::span<const Item> view() const { return {items_, size_}; }

  void push_back(const Item& item) { new (extend(1)) Item(item); }
  void append(std::span<const Item> items) {
    if (!items.empty()) std::memcpy(extend(items.size()), items.data(), items.size_bytes());
  }
  void pop_back() { --size_; }
  void truncate(std::size_t size) { size_ = size; }

 private:
  bool is_allocated() const { return capacity_ > inline_capacity; }
  void* extend(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]]
      grow(count);
    size_ += count;
    return items_ + size_ - count;
  }
  [[gnu::noinline]] void grow(std::size_t count) {
    const std::size_t capacity = std::max(size_ + count, 2 * capacity_);
    void* items =
        std::realloc(is_allocated() ? static_cast<void*>(items_) : nullptr, capacity * sizeof(Item));
    if (!items) throw std::bad_alloc();
    if (!is_allocated()) std::memcpy(items, inline_, size_ * sizeof(Item));
    items_ = static_cast<Item*>(items);
    capacity_ = capacity;
  }

  alignas(Item) std::byte inline_[inline_capacity * sizeof(Item)];
  Item* items_ = reinterpret_cast<Item*>(inline_);
  std::size_t size_ = 0;
  std::size_t capacity_ = inline_capacity;
};

}  // namespace aerie::store::json
