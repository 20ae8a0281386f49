#include "base/double_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/decimal.h"

namespace aerie {
namespace {

char* put(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

// Chooses between "1200", "0.012" and "1.2e-7" by Redis's thresholds.
char* put_decimal(char* out, const Decimal& decimal) {
  std::array<char, 20> text;
  const std::string_view digits(text.data(),
                                std::to_chars(text.begin(), text.end(), decimal.significand).ptr);
  const int whole_digits = static_cast<int>(digits.size()) + decimal.exponent;
  const int magnitude = whole_digits - 1;

  if (decimal.exponent >= 0 && decimal.exponent <= 7)
    return std::fill_n(put(out, digits), decimal.exponent, '0');
  if (decimal.exponent < 0 && (decimal.exponent >= -6 || std::abs(magnitude) <= 3)) {
    if (whole_digits <= 0) return put(std::fill_n(put(out, "0."), -whole_digits, '0'), digits);
    return put(put(put(out, digits.substr(0, whole_digits)), "."), digits.substr(whole_digits));
  }
  *out++ = digits.front();
  if (digits.size() > 1) out = put(put(out, "."), digits.substr(1));
  out = put(out, magnitude < 0 ? "e-" : "e+");
  return std::to_chars(out, out + 3, std::abs(magnitude)).ptr;
}

}  // namespace

std::string_view format_double(double value, DoubleBuffer& buffer) {
  if (std::isnan(value)) return "nan";
  char* out = buffer.data();
  if (std::signbit(value)) *out++ = '-';
  value = std::fabs(value);
  if (std::isinf(value)) {
    out = put(out, "inf");
  } else if (value <= 0x1p62 && value == static_cast<double>(static_cast<std::int64_t>(value))) {
    out = std::to_chars(out, buffer.end(), static_cast<std::int64_t>(value)).ptr;
  } else {
    out = put_decimal(out, to_decimal(value));
  }
  return {buffer.data(), out};
}

}  // namespace aerie
