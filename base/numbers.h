#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace aerie {

namespace detail {
bool read_integer(std::string_view text, std::int64_t& value);
}

// Accepts only the text that the number would be printed as: no plus sign, spaces, leading zeros or "-0".
// So a string that parses can be stored as its number and read back unchanged.
inline bool read_integer(std::string_view text, std::int64_t& value) {
  return !text.empty() && text.size() <= 20 && text[0] <= '9' && detail::read_integer(text, value);
}
inline std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  return read_integer(text, value) ? std::optional(value) : std::nullopt;
}

// The whole text, in strtod's syntax. Refuses NaN, leading space, and what overflows or underflows to zero.
std::optional<double> parse_double(std::string_view text);
std::optional<long double> parse_long_double(std::string_view text);

// As INCRBYFLOAT stores it: 17 decimals, no exponent and no trailing zeros.
std::string format_long_double(long double value);

// Room to print an integer, for functions that return a view of text which may be stored as a number.
class Digits {
 public:
  [[gnu::noinline]] std::string_view print(std::int64_t value) {
    const char* end = std::to_chars(text_.data(), text_.data() + text_.size(), value).ptr;
    return {text_.data(), static_cast<std::size_t>(end - text_.data())};
  }

 private:
  std::array<char, 20> text_;
};

}  // namespace aerie
