#include "store/types/json/encoding.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace aerie::store::json {
namespace {

constexpr std::array<double, 13> powers_of_ten{1,   1e1, 1e2, 1e3,  1e4,  1e5, 1e6,
                                               1e7, 1e8, 1e9, 1e10, 1e11, 1e12};
constexpr std::size_t widest_decimal = 7;

// Both operands are exact, so the quotient is the double nearest to the decimal.
double from_decimal(std::int64_t digits, std::size_t places) {
  return static_cast<double>(digits) / powers_of_ten[places];
}

// As digits * 16 + places, if up to 15 digits give the very same double.
std::optional<std::int64_t> to_decimal(double value) {
  const double magnitude = std::abs(value);
  if (magnitude >= 1e15 || (value == 0 && std::signbit(value))) return std::nullopt;
  std::size_t places = magnitude < 1e3 ? 12 : magnitude < 1e9 ? 6 : 0;
  auto digits = static_cast<std::int64_t>(value * powers_of_ten[places] + std::copysign(0.5, value));
  if (from_decimal(digits, places) != value) return std::nullopt;
  for (; places >= 3 && digits % 1000 == 0; places -= 3) digits /= 1000;
  for (; places > 0 && digits % 10 == 0; --places) digits /= 10;
  return digits * 16 + static_cast<std::int64_t>(places);
}

std::int64_t read_signed(const char* at, std::size_t width) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < width; ++i) bits |= std::uint64_t{load<std::uint8_t>(at + i)} << 8 * i;
  return extend_sign(bits, width);
}

}  // namespace

Number Ref::number() const {
  if (tag() >= tag::small_integer) return std::int64_t{tag() - tag::small_integer};
  if (tag() == tag::real) return load<double>(at_ + 1);
  if (tag() == tag::unsigned_integer) return load<std::uint64_t>(at_ + 1);
  const std::int64_t value = read_signed(at_ + 1, tag() % 8U + 1);
  if (tag() < tag::decimal) return value;
  return from_decimal(value >> 4, static_cast<std::size_t>(value & 15));
}

PackedNumber::PackedNumber(Number number, std::size_t wanted_size) {
  if (const auto* integer = std::get_if<std::int64_t>(&number)) {
    pack_integer(*integer, wanted_size);
  } else if (const auto* real = std::get_if<double>(&number)) {
    pack_double(*real, wanted_size);
  } else {
    pack(tag::unsigned_integer, std::get<std::uint64_t>(number));
  }
}

void PackedNumber::pack_integer(std::int64_t value, std::size_t wanted_size) {
  if (value >= 0 && value < 64 && wanted_size <= 1)
    return pack(tag::small_integer + static_cast<std::size_t>(value), value);
  const std::size_t size = std::max(1 + width_of(value), wanted_size);
  pack(tag::integer + size - 2, value);
}

void PackedNumber::pack_double(double value, std::size_t wanted_size) {
  const std::optional<std::int64_t> decimal =
      wanted_size > 1 + widest_decimal ? std::nullopt : to_decimal(value);
  if (!decimal) return pack(tag::real, value);
  const std::size_t size = std::max(1 + width_of(*decimal), wanted_size);
  pack(tag::decimal + size - 2, *decimal);
}

}  // namespace aerie::store::json
