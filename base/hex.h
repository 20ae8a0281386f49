#pragma once

#include <span>
#include <string>
#include <string_view>

namespace aerie {

inline constexpr std::string_view hex_digits = "0123456789abcdef";

// Two lower-case digits for each byte.
inline std::string to_hex(std::span<const unsigned char> bytes) {
  std::string text;
  text.reserve(2 * bytes.size());
  for (const unsigned char byte : bytes) text += {hex_digits[byte >> 4], hex_digits[byte & 15]};
  return text;
}

inline std::string to_hex(char byte) { return to_hex({reinterpret_cast<const unsigned char*>(&byte), 1}); }

}  // namespace aerie
