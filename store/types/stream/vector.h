#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "store/memory/block.h"
#include "store/memory/heap.h"
#include "store/memory/tidying.h"
#include "store/types/stream/sharing.h"

namespace aerie::store::streams {

// A short vector in the heap. Unlike Block's, its items may own memory; but they are moved as bytes, so none
// may point into itself. It may be shared with a frozen view, so unshare() comes before any change, also of
// an item.
template <class Item>
class Vector {
 public:
  Vector() = default;
  // The copy has the same capacity, and so the same memory().
  Vector(const Vector& other) : Vector() {
    if (!sharing::share_if_shallow(other.items_)) {
      copy_items(other);
      return;
    }
    items_ = other.items_;
    size_ = other.size_;
    capacity_ = other.capacity_;
  }
  Vector(Vector&& other) noexcept { swap(other); }
  Vector& operator=(Vector other) noexcept {
    swap(other);
    return *this;
  }
  ~Vector() {
    if (sharing::leave_if_shared(items_, bytes())) return;
    std::destroy(begin(), end());
    if (items_) heap::release(items_, bytes());
  }

  Item* begin() const { return items_; }
  Item* end() const { return items_ + size_; }
  Item& operator[](std::size_t index) const { return items_[index]; }
  Item& back() const { return items_[size_ - 1]; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::size_t memory() const { return items_ ? heap::rounded(bytes()) : 0; }

  const Frozen* view() const { return sharing::view_of(items_); }
  void unshare() noexcept {
    sharing::unshare(items_, [this] {
      Vector copy;
      copy.copy_items(*this);
      items_ = std::exchange(copy.items_, nullptr);
      copy.size_ = 0;
    });
  }

  // Makes room for one more item.
  void make_room() {
    if (size_ == capacity_) set_capacity(std::max<std::size_t>(1, std::size_t{2} * size_));
  }
  Item& insert(std::size_t at, Item item) {
    make_room();
    move_bytes(items_ + at + 1, items_ + at, size_++ - at);
    return *std::construct_at(items_ + at, std::move(item));
  }
  void erase(std::size_t at) noexcept {
    std::destroy_at(items_ + at);
    move_bytes(items_ + at, items_ + at + 1, --size_ - at);
  }
  // Gives away the items from `at` on, of which there is at least one.
  Vector split(std::size_t at) {
    Vector rest;
    rest.set_capacity(size_ - at);
    move_bytes(rest.items_, items_ + at, rest.capacity_);
    rest.size_ = rest.capacity_;
    size_ -= rest.size_;
    return rest;
  }
  void shrink_if_sparse() noexcept {
    if_memory_allows([&] {
      if (size_ <= capacity_ / 4) set_capacity(std::size_t{2} * size_);
    });
  }
  void relocate() {
    if (items_) items_ = static_cast<Item*>(heap::relocate(items_, bytes()));
  }

 private:
  static void move_bytes(Item* to, const Item* from, std::size_t count) {
    std::memmove(static_cast<void*>(to), static_cast<const void*>(from), count * sizeof(Item));
  }
  std::size_t bytes() const { return capacity_ * sizeof(Item); }
  void copy_items(const Vector& other) {
    set_capacity(other.capacity_);
    for (; size_ < other.size_; ++size_) std::construct_at(end(), other[size_]);
  }
  void swap(Vector& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }
  void set_capacity(std::size_t capacity) {
    const std::size_t wanted = capacity * sizeof(Item);
    if (capacity > 0) {
      items_ = static_cast<Item*>(items_ ? heap::resize(items_, bytes(), wanted) : heap::allocate(wanted));
    } else if (items_) {
      heap::release(std::exchange(items_, nullptr), bytes());
    }
    capacity_ = static_cast<std::uint32_t>(capacity);
  }

  Item* items_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

// Bytes in the heap that may be shared in the same way.
class SharedBytes {
 public:
  SharedBytes() = default;
  SharedBytes(const SharedBytes& other) : size_(other.size_) {
    data_ = sharing::share_if_shallow(other.data_) ? other.data_ : other.copy();
  }
  SharedBytes(SharedBytes&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  ~SharedBytes() {
    if (data_ && !sharing::leave_if_shared(data_, size_)) heap::release(data_, size_);
  }

  const char* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::size_t memory() const { return data_ ? heap::rounded(size_) : 0; }

  char* edit() noexcept {
    sharing::unshare(data_, [this] { data_ = copy(); });
    return data_;
  }
  // To more than 0.
  void resize(std::size_t size) {
    data_ = static_cast<char*>(data_ ? heap::resize(edit(), size_, size) : heap::allocate(size));
    size_ = size;
  }
  void relocate() {
    if (data_) data_ = static_cast<char*>(heap::relocate(data_, size_));
  }

 private:
  char* copy() const {
    return data_ ? static_cast<char*>(std::memcpy(heap::allocate(size_), data_, size_)) : nullptr;
  }

  char* data_ = nullptr;
  std::size_t size_ = 0;
};

// A string in the heap.
class Name {
 public:
  explicit Name(std::string_view text) : bytes_(text.size()) { std::ranges::copy(text, bytes_.data()); }

  std::string_view view() const { return {bytes_.data(), bytes_.size()}; }
  std::size_t memory() const { return bytes_.memory(); }
  void relocate() { bytes_.relocate(); }

 private:
  Block<> bytes_;
};

}  // namespace aerie::store::streams
