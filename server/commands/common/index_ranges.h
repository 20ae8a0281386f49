#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace aerie {

struct Span {
  std::size_t first = 0;
  std::size_t count = 0;
};

// Both ends count, and a negative one is from the end.
inline Span resolve_range(std::int64_t start, std::int64_t stop, std::size_t size) {
  const auto length = static_cast<std::int64_t>(size);
  start = start < 0 ? std::max<std::int64_t>(start + length, 0) : start;
  stop = stop < 0 ? stop + length : std::min(stop, length - 1);
  if (start > stop) return {};
  return {static_cast<std::size_t>(start), static_cast<std::size_t>(stop - start + 1)};
}

}  // namespace aerie
