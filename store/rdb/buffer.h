#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <string_view>
#include <utility>

#include "base/bytes.h"

namespace aerie::store::rdb {

// Bytes that grow at the end. They come from malloc, so a buffer may be handed to another thread.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() { std::free(data_); }

  char* data() { return data_; }
  std::string_view view() const { return {data_, size_}; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::size_t capacity() const { return capacity_; }

  // Where at least `count` more bytes may be written. advance() then says how many were.
  char* reserve_tail(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]]
      grow(count);
    return data_ + size_;
  }
  void advance(std::size_t count) { size_ += count; }
  void append(std::string_view bytes) {
    copy_bytes(reserve_tail(bytes.size()), bytes);
    size_ += bytes.size();
  }
  template <class Item>
  void append_raw(Item item) {
    put(reserve_tail(sizeof item), item);
    size_ += sizeof item;
  }
  // These keep the memory.
  void truncate(std::size_t size) { size_ = size; }
  void clear() { size_ = 0; }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  // realloc moves a big block by remapping it, without a copy.
  void grow(std::size_t count) {
    const std::size_t capacity = std::max({size_ + count, 2 * capacity_, std::size_t{256}});
    void* data = std::realloc(data_, capacity);
    if (!data) throw std::bad_alloc();
    data_ = static_cast<char*>(data);
    capacity_ = capacity;
  }

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace aerie::store::rdb
