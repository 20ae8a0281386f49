#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aerie::protocol {

// The arguments of a batch of requests, end to end. They are views into the parser's input, or for inline
// commands into words that this list owns until clear(). Adding may move the list itself, so while a batch
// is being parsed, remember a request by its indices.
class ArgumentList {
 public:
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const std::string_view* data() const { return slots_.data(); }
  std::string_view operator[](std::size_t index) const { return slots_[index]; }
  std::span<const std::string_view> slice(std::size_t first, std::size_t count) const {
    return {data() + first, count};
  }

  // Starts the next batch. Room is kept for reuse, unless a huge request made it.
  void clear() {
    size_ = 0;
    if (!words_.empty() || slots_.size() > kept_slots) [[unlikely]]
      release();
  }

 private:
  friend class RequestParser;
  static constexpr std::size_t kept_slots = 16 * 1024;

  // Room for `count` more arguments, which join the list when size_ is advanced over them.
  std::string_view* reserve_tail(std::size_t count) {
    if (slots_.size() - size_ < count) [[unlikely]]
      grow(count);
    return slots_.data() + size_;
  }
  void grow(std::size_t count);
  void adopt(std::vector<std::string> words);
  void release();

  std::vector<std::string_view> slots_;
  std::size_t size_ = 0;
  std::vector<std::vector<std::string>> words_;
};

}  // namespace aerie::protocol
