#include "store/types/json/number.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "store/types/json/limits.h"

namespace aerie::store::json {
namespace {

std::optional<std::int64_t> integer_power(std::int64_t base, std::int64_t exponent) {
  if (exponent < 0) return std::nullopt;
  std::int64_t result = 1;
  while (exponent > 0) {
    if (exponent % 2 == 1 && __builtin_mul_overflow(result, base, &result)) return std::nullopt;
    exponent /= 2;
    if (exponent > 0 && __builtin_mul_overflow(base, base, &base)) return std::nullopt;
  }
  return result;
}

std::optional<std::int64_t> calculate_exactly(std::int64_t left, Arithmetic operation, std::int64_t right) {
  if (operation == Arithmetic::power) return integer_power(left, right);
  std::int64_t result = 0;
  const bool overflows = operation == Arithmetic::add ? __builtin_add_overflow(left, right, &result)
                                                      : __builtin_mul_overflow(left, right, &result);
  return overflows ? std::nullopt : std::optional(result);
}

char* print_double(double value, char* start, char* limit) {
  const double magnitude = std::abs(value);
  if (magnitude == 0 || (magnitude >= 1e-5 && magnitude < 1e16)) {
    char* end = std::to_chars(start, limit, value, std::chars_format::fixed).ptr;
    return std::find(start, end, '.') == end ? std::copy_n(".0", 2, end) : end;
  }
  char* end = std::to_chars(start, limit, value, std::chars_format::scientific).ptr;
  // The exponent loses its plus sign and its leading zero.
  char* to = std::find(start, end, 'e') + 1;
  const char* from = to + 1;
  if (*to == '-') ++to;
  if (*from == '0') ++from;
  while (from != end) *to++ = *from++;
  return to;
}

struct FloatFormat {
  double round(double value) const {
    if (value == 0) return value;
    const int unit = std::max(std::ilogb(value), min_exponent) - (digits - 1);
    return std::scalbn(std::nearbyint(std::scalbn(value, -unit)), unit);
  }

  int digits;
  int min_exponent;
  double largest;
};

constexpr FloatFormat format_of(Precision precision) {
  if (precision == Precision::fp16) return {11, -14, 65504};
  return {precision == Precision::bf16 ? 8 : 24, -126, std::numeric_limits<float>::max()};
}

}  // namespace

std::partial_ordering compare(Number left, Number right) {
  return std::visit(
      []<class Left, class Right>(Left a, Right b) -> std::partial_ordering {
        if constexpr (std::is_integral_v<Left> && std::is_integral_v<Right>) {
          return std::cmp_greater(a, b) <=> std::cmp_less(a, b);
        } else {
          return static_cast<double>(a) <=> static_cast<double>(b);
        }
      },
      left, right);
}

Number calculate(Number left, Arithmetic operation, Number right) {
  if (std::holds_alternative<std::int64_t>(left) && std::holds_alternative<std::int64_t>(right)) {
    const auto result =
        calculate_exactly(std::get<std::int64_t>(left), operation, std::get<std::int64_t>(right));
    if (!result) throw Refusal("ERR numeric overflow");
    return *result;
  }
  const double a = to_double(left);
  const double b = to_double(right);
  double result = 0;
  switch (operation) {
    case Arithmetic::add: result = a + b; break;
    case Arithmetic::multiply: result = a * b; break;
    case Arithmetic::power: result = std::pow(a, b); break;
  }
  if (!std::isfinite(result)) throw Refusal("ERR result is not a number");
  return result;
}

std::string_view print(Number number, NumberText& buffer) {
  char* const start = buffer.data();
  const char* const end = std::visit(
      [&]<class Type>(Type value) {
        if constexpr (std::is_integral_v<Type>) {
          return std::to_chars(start, start + buffer.size(), value).ptr;
        } else {
          return print_double(value, start, start + buffer.size());
        }
      },
      number);
  return {start, static_cast<std::size_t>(end - start)};
}

double narrow(double value, Precision precision) {
  if (precision == Precision::fp64) return value;
  const FloatFormat format = format_of(precision);
  double nearest = format.round(value);
  if (std::abs(nearest) > format.largest) throw Refusal("ERR value out of range for the FPHA type");
  if (precision == Precision::fp32) {
    NumberText text;
    const auto single = static_cast<float>(nearest);
    const char* end =
        std::to_chars(text.data(), text.data() + text.size(), single, std::chars_format::scientific).ptr;
    std::from_chars(text.data(), end, nearest);
    return nearest;
  }
  constexpr int max_places = 22;  // Higher powers of ten are not exact.
  double scale = 1;
  for (int places = 0; places <= max_places; ++places, scale *= 10) {
    const double decimal = std::round(nearest * scale) / scale;
    if (format.round(decimal) == nearest) return decimal;
  }
  return nearest;
}

}  // namespace aerie::store::json
