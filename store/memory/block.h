#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <utility>

#include "store/memory/heap.h"

namespace aerie::store {

// An array of plain items in the heap that compaction can move. New items are uninitialised.
template <class Item = char>
class Block {
  static_assert(std::is_trivially_copyable_v<Item>);

 public:
  Block() = default;
  explicit Block(std::size_t size) { resize(size); }
  Block(const Block& other) : Block(other.size_) {
    if (size_ > 0) std::memcpy(items_, other.items_, bytes());
  }
  Block(Block&& other) noexcept
      : items_(std::exchange(other.items_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Block& operator=(Block other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Block() { clear(); }

  Item* data() { return items_; }
  const Item* data() const { return items_; }
  Item* begin() { return items_; }
  const Item* begin() const { return items_; }
  Item* end() { return items_ + size_; }
  const Item* end() const { return items_ + size_; }
  Item& operator[](std::size_t index) { return items_[index]; }
  const Item& operator[](std::size_t index) const { return items_[index]; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::size_t memory() const { return items_ ? heap::rounded(bytes()) : 0; }

  void resize(std::size_t size) {
    if (size == 0) return clear();
    const std::size_t new_bytes = size * sizeof(Item);
    items_ =
        static_cast<Item*>(items_ ? heap::resize(items_, bytes(), new_bytes) : heap::allocate(new_bytes));
    size_ = size;
  }
  void clear() noexcept {
    if (items_) heap::release(std::exchange(items_, nullptr), bytes());
    size_ = 0;
  }
  void relocate() {
    if (items_) items_ = static_cast<Item*>(heap::relocate(items_, bytes()));
  }

 private:
  std::size_t bytes() const { return size_ * sizeof(Item); }

  Item* items_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace aerie::store
