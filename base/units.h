#pragma once

#include <cstdint>

namespace aerie {

using ByteCount = std::uint64_t;
inline constexpr ByteCount kibibyte = 1024;
inline constexpr ByteCount mebibyte = 1024 * kibibyte;
inline constexpr ByteCount gibibyte = 1024 * mebibyte;

}  // namespace aerie
