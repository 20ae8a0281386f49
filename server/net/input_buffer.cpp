#include "server/net/input_buffer.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "store/memory/upkeep.h"

namespace aerie {

std::span<char> InputBuffer::reserve_tail(std::size_t count, std::size_t likely) {
  // Moving no more than was consumed keeps the cost per byte constant.
  if (capacity_ - end_ < count && start_ >= size()) move_to_front();
  if (capacity_ - end_ < count) reallocate(end_ + std::max({count, likely, size() / 8}));
  return {bytes_.get() + end_, capacity_ - end_};
}

void InputBuffer::append(std::string_view bytes) {
  if (bytes.empty()) return;
  std::memcpy(reserve_tail(bytes.size()).data(), bytes.data(), bytes.size());
  commit(bytes.size());
}

void InputBuffer::consume(std::size_t count, std::size_t kept_capacity) {
  constexpr std::size_t usual_capacity = std::size_t{256} * 1024;
  start_ += count;
  if (capacity_ <= kept_capacity) {
    if (start_ >= size()) move_to_front();
  } else if (empty()) {
    *this = {};
  } else if (capacity_ > usual_capacity && start_ / 4 > size()) {
    move_to_front();
    reallocate(end_);
  }
}

void InputBuffer::move_to_front() {
  if (start_ == 0) return;
  std::memmove(bytes_.get(), bytes_.get() + start_, size());
  end_ -= start_;
  start_ = 0;
}

void InputBuffer::reallocate(std::size_t capacity) {
  void* moved = std::realloc(bytes_.get(), capacity);
  // With the reserve, a request can still be read and be refused by an error.
  if (!moved && store::heap::spend_reserve()) moved = std::realloc(bytes_.get(), capacity);
  if (!moved) throw std::bad_alloc();
  static_cast<void>(bytes_.release());
  bytes_.reset(static_cast<char*>(moved));
  capacity_ = capacity;
}

}  // namespace aerie
