#pragma once

#include <string>

#include "server/scripting/lua_stack.h"

namespace aerie {

// The output of cjson, cmsgpack or struct. Growing past max_lua_encoding raises a Lua error: a small table
// that holds itself many times over has a huge encoding.
class EncodingBuffer {
 public:
  explicit EncodingBuffer(lua_State* lua) : lua_(lua) {}

  void append(std::string_view bytes) {
    check_room(bytes.size());
    text_ += bytes;
  }

  void append(char byte, std::size_t count = 1) {
    check_room(count);
    text_.append(count, byte);
  }

  // The low `size` bytes of `value`. Past the eighth they are zero.
  void append_integer(std::uint64_t value, std::size_t size, bool big_endian) {
    check_room(size);
    for (std::size_t i = 0; i < size; ++i) {
      const std::size_t place = big_endian ? size - 1 - i : i;
      text_ += static_cast<char>(place < sizeof value ? value >> (8 * place) : 0);
    }
  }

  std::size_t size() const { return text_.size(); }
  void push() const { push_text(lua_, text_); }

 private:
  void check_room(std::size_t bytes) const {
    if (bytes > max_lua_encoding - text_.size()) raise_at_caller(lua_, "encoded value is longer than 512 MB");
  }

  lua_State* lua_;
  std::string text_;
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
