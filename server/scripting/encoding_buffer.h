#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>

#include "base/bytes.h"
#include "server/scripting/lua_stack.h"

namespace aerie {

// The output of cjson, cmsgpack or struct. Growing past max_lua_encoding raises a Lua error: a small table
// that holds itself many times over has a huge encoding.
class EncodingBuffer {
 public:
  explicit EncodingBuffer(lua_State* lua) : lua_(lua) {}
  EncodingBuffer(const EncodingBuffer&) = delete;

  void append(std::string_view bytes) { copy_bytes(extend(bytes.size()), bytes); }
  void append(char byte) { *extend(1) = byte; }
  void append(char byte, std::size_t count) { std::fill_n(extend(count), count, byte); }

  // The low `size` bytes of `value`. Past the eighth they are zero.
  void append_integer(std::uint64_t value, std::size_t size, bool big_endian) {
    char* out = extend(size);
    for (std::size_t i = 0; i < size; ++i) {
      const std::size_t place = big_endian ? size - 1 - i : i;
      out[i] = static_cast<char>(place < sizeof value ? value >> (8 * place) : 0);
    }
  }

  std::size_t size() const { return size_; }
  void push() const { push_text(lua_, {room_.data(), size_}); }

 private:
  char* extend(std::size_t bytes) {
    if (bytes > room_.size() - size_) [[unlikely]]
      grow(bytes);
    return room_.data() + std::exchange(size_, size_ + bytes);
  }
  [[gnu::noinline]] void grow(std::size_t bytes) {
    if (bytes > max_lua_encoding - size_) raise_at_caller(lua_, "encoded value is longer than 512 MB");
    const std::size_t capacity = std::min(2 * (size_ + bytes), max_lua_encoding);
    auto grown = std::make_unique_for_overwrite<char[]>(capacity);
    std::copy_n(room_.data(), size_, grown.get());
    long_room_ = std::move(grown);
    room_ = {long_room_.get(), capacity};
  }

  lua_State* lua_;
  std::array<char, 512> short_room_;
  std::unique_ptr<char[]> long_room_;
  std::span<char> room_ = short_room_;
  std::size_t size_ = 0;
};

// The reverse of append_integer. Only the low eight bytes count.
inline std::uint64_t read_integer(std::string_view bytes, bool big_endian) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8 | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

}  // namespace aerie
