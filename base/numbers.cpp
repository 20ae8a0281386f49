#include "base/numbers.h"

#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <limits>

namespace aerie {
namespace {

// The largest long double has 4,933 digits before its point.
constexpr std::size_t longest_long_double = 5 * 1024;

template <class Float>
std::optional<Float> parse_with(Float (*convert)(const char*, char**), std::string_view text) {
  if (text.empty() || std::isspace(static_cast<unsigned char>(text[0]))) return std::nullopt;
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const Float value = convert(terminated.c_str(), &end);
  if (end != terminated.c_str() + terminated.size() || std::isnan(value)) return std::nullopt;
  if (errno == ERANGE && (std::isinf(value) || value == 0)) return std::nullopt;
  return value;
}

// Most numbers are counts or times: too short to overflow, and a double holds them exactly.
std::optional<std::int64_t> parse_few_digits(std::string_view text) {
  if (text.empty() || text.size() > std::numeric_limits<double>::digits10) return std::nullopt;
  std::int64_t number = 0;
  for (const char digit : text) {
    if (digit < '0' || digit > '9') return std::nullopt;
    number = number * 10 + (digit - '0');
  }
  return number;
}

}  // namespace

bool detail::read_integer(std::string_view text, std::int64_t& value) {
  const char first_digit = text[text[0] == '-' && text.size() > 1 ? 1 : 0];
  if (first_digit < '1' && text != "0") return false;
  if (const std::optional<std::int64_t> number = parse_few_digits(text)) {
    value = *number;
    return true;
  }
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

std::optional<double> parse_double(std::string_view text) {
  if (const std::optional<std::int64_t> whole = parse_few_digits(text)) return static_cast<double>(*whole);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size() && !std::isnan(value)) return value;
  // from_chars knows neither a plus sign nor hexadecimal.
  return parse_with(std::strtod, text);
}

std::optional<long double> parse_long_double(std::string_view text) {
  if (text.size() >= longest_long_double) return std::nullopt;
  return parse_with(std::strtold, text);
}

std::string format_long_double(long double value) {
  std::array<char, longest_long_double> buffer;
  const char* end =
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, std::chars_format::fixed, 17).ptr;
  std::string_view text(buffer.data(), static_cast<std::size_t>(end - buffer.data()));
  if (text.find('.') != std::string_view::npos) {
    text = text.substr(0, text.find_last_not_of('0') + 1);
    if (text.back() == '.') text.remove_suffix(1);
  }
  return std::string(text == "-0" ? "0" : text);
}

}  // namespace aerie
