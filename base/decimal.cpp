#include "base/decimal.h"

#include <algorithm>
#include <array>
#include <bit>

namespace aerie {
namespace {

using Wide = unsigned __int128;

// bits * 2^exponent
struct Binary {
  std::uint64_t bits;
  int exponent;
};

constexpr int first_power = -348;
constexpr int power_step = 8;

// 10^power, rounded to 64 bits. The 120 bits carried along keep the error far below that rounding.
constexpr Binary power_of_ten(int power) {
  constexpr int precision = 120;
  Wide bits = Wide{1} << (precision - 1);
  int exponent = 1 - precision;
  for (int i = 0; i < std::max(power, -power); ++i) {
    bits = power > 0 ? bits * 10 : (bits << 4) / 10;
    if (power < 0) exponent -= 4;
    for (; bits >> precision != 0; bits >>= 1) ++exponent;
  }
  constexpr int dropped = precision - 64;
  return {static_cast<std::uint64_t>(((bits >> (dropped - 1)) + 1) >> 1), exponent + dropped};
}

const auto powers = [] {
  std::array<Binary, 87> table{};
  for (int i = 0; Binary & entry : table) entry = power_of_ten(first_power + power_step * i++);
  return table;
}();

// The power that leaves a number of this binary exponent with 32 to 60 bits after the point.
int power_index(int exponent) {
  const auto fraction_bits = [&](int index) { return -(exponent + powers[index].exponent + 64); };
  int index = (static_cast<int>(-(exponent + 87) * 0.30102999566398114) - first_power) / power_step;
  while (fraction_bits(index) > 60) ++index;
  while (fraction_bits(index) < 32) --index;
  return index;
}

}  // namespace

Decimal to_decimal(double value) {
  constexpr std::uint64_t implied_bit = std::uint64_t{1} << 52;
  const auto raw = std::bit_cast<std::uint64_t>(value);
  const int biased = static_cast<int>(raw >> 52);
  const std::uint64_t mantissa = (raw & (implied_bit - 1)) | (biased != 0 ? implied_bit : 0);

  // In quarters of the last place, everything between `low` and `high` reads back as `value`.
  const int shift = std::countl_zero(4 * mantissa + 2);
  const int exponent = std::max(biased, 1) - 1075 - 2 - shift;
  const int index = power_index(exponent);
  const auto scaled = [&](std::uint64_t quarters) {
    return static_cast<std::uint64_t>((Wide{quarters << shift} * powers[index].bits + (Wide{1} << 63)) >> 64);
  };
  Wide exact = scaled(4 * mantissa);
  Wide low = scaled(4 * mantissa - (mantissa == implied_bit ? 1 : 2)) + 1;
  Wide high = scaled(4 * mantissa + 2) - 1;

  // Find the coarsest decimal place that has a multiple in that range.
  const int point = -(exponent + powers[index].exponent + 64);
  int place = 9;
  Wide unit = Wide{1'000'000'000} << point;
  for (; place > 0 && high % unit > high - low; --place) unit /= 10;
  if (place == 0 && (high & (unit - 1)) > high - low) {
    do {
      exact *= 10;
      low *= 10;
      high *= 10;
      --place;
    } while ((high & (unit - 1)) >= high - low);
  }

  // Of its multiples there, take the nearest.
  auto significand = static_cast<std::uint64_t>(place <= 0 ? high >> point : high / unit);
  for (Wide at = significand * unit; at >= low + unit && 2 * at > 2 * exact + unit; at -= unit) --significand;
  return {significand, place - (first_power + power_step * index)};
}

}  // namespace aerie
