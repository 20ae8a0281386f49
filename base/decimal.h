#pragma once

#include <cstdint>

namespace aerie {

// significand * 10^exponent
struct Decimal {
  std::uint64_t significand;
  int exponent;
};

// The digits that Redis prints for a finite double above zero. They come from Loitsch's Grisu2, which always
// reads back as the same double, but for about one value in a thousand differs from std::to_chars.
Decimal to_decimal(double value);

}  // namespace aerie
