#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>

namespace aerie {

// The bytes of a connection's requests that have not run yet.
class InputBuffer {
 public:
  bool empty() const { return start_ == end_; }
  std::size_t size() const { return end_ - start_; }
  std::size_t capacity() const { return capacity_; }
  std::string_view view() const { return {bytes_.get() + start_, size()}; }

  // Room for at least `count` more bytes, of which commit() keeps some. Throws std::bad_alloc.
  // If it has to grow for that, it makes room for `likely` more.
  std::span<char> reserve_tail(std::size_t count, std::size_t likely = 0);
  void commit(std::size_t count) { end_ += count; }
  void append(std::string_view bytes);
  // Also gives up the room that is then to spare, unless it is no more than `kept_capacity`. By default an
  // empty buffer thus owns no memory.
  void consume(std::size_t count, std::size_t kept_capacity = 0);

 private:
  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };
  void reallocate(std::size_t capacity);
  void move_to_front();

  // From malloc, since realloc grows a huge block without copying it.
  std::unique_ptr<char, Free> bytes_;
  std::size_t capacity_ = 0;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
};

}  // namespace aerie
