#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace aerie {

using DoubleBuffer = std::array<char, 32>;

// Spells a double as Redis does in replies: "3", "-0", "1.5", "1e+20", "1.2345e-4", "inf", "nan".
// The text reads back as the same double, and lasts as long as `buffer`.
std::string_view format_double(double value, DoubleBuffer& buffer);

}  // namespace aerie
