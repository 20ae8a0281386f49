#include "store/types/array/doubles.h"

#include <bit>
#include <charconv>
#include <cstdint>

#include "base/double_text.h"

namespace aerie::store::arrays {
namespace {

constexpr std::uint64_t dropped_bits = 3;

}  // namespace

std::string text_of_double(double number) {
  const auto kept = std::bit_cast<double>(std::bit_cast<std::uint64_t>(number) & ~dropped_bits);
  DoubleBuffer buffer;
  std::string text(format_double(kept, buffer));
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

std::optional<double> double_of_text(std::string_view text) {
  if (text.size() > sizeof(DoubleBuffer) || text.find('.') == std::string_view::npos) return std::nullopt;
  double number = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number, std::chars_format::fixed).ptr != end) return std::nullopt;
  if ((std::bit_cast<std::uint64_t>(number) & dropped_bits) != 0 || text_of_double(number) != text)
    return std::nullopt;
  return number;
}

}  // namespace aerie::store::arrays
