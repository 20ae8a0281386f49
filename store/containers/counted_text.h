#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

// A string with its size in front, as sets, and big hashes and sorted sets, keep members, fields and values:
//
//   | size, below 254 | bytes |     or     | 255 | size (8) | bytes |
namespace aerie::store::counted {

// No text starts with this byte, so a layout can use it to mark something else.
inline constexpr char spare_mark = static_cast<char>(254);
inline constexpr std::uint8_t long_mark = 255;
inline constexpr std::size_t longest_short = 253;
inline constexpr std::size_t long_header = 1 + sizeof(std::uint64_t);

inline std::size_t size_of(std::string_view text) {
  return text.size() + (text.size() <= longest_short ? 1 : long_header);
}
inline std::string_view read(const char* at) {
  const auto size = static_cast<std::uint8_t>(*at);
  if (size != long_mark) [[likely]]
    return {at + 1, size};
  return {at + long_header, load<std::uint64_t>(at + 1)};
}
// Where the next thing lies, after a text that read() gave.
inline const char* after(std::string_view text) { return text.data() + text.size(); }
// Returns the end of what it wrote.
inline char* write(char* out, std::string_view text) {
  if (text.size() <= longest_short) {
    *out++ = static_cast<char>(text.size());
  } else {
    *out = static_cast<char>(long_mark);
    put(out + 1, std::uint64_t{text.size()});
    out += long_header;
  }
  copy_bytes(out, text);
  return out + text.size();
}

}  // namespace aerie::store::counted
