#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "server/engine/call.h"

namespace aerie {

// The offset of a bit, in a string that is allowed to be that long. The word counts in steps of `width` bits.
inline std::size_t to_bit_offset(const Call& call, std::string_view word, unsigned width = 1) {
  constexpr std::string_view invalid = "ERR bit offset is not an integer or out of range";
  std::int64_t signed_offset = 0;
  if (__builtin_mul_overflow(to_count(word, invalid), width, &signed_offset)) fail(invalid);
  const auto offset = static_cast<std::size_t>(signed_offset);
  if (offset / 8 >= call.settings().proto_max_bulk_len && !call.session.is_from_primary_or_aof())
    fail(invalid);
  return offset;
}

}  // namespace aerie
