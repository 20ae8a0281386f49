#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

// What the commands on strings and on bitmaps share.
namespace aerie {

struct StringRange {
  // From `first` to `last`, both included and counted from the end if negative. Unlike in a list, an end that
  // lies before the start of the string is moved to its first item.
  StringRange(std::int64_t first, std::int64_t last, std::size_t size) {
    const auto place = [size](std::int64_t index) {
      if (index < 0) index = std::max<std::int64_t>(index + static_cast<std::int64_t>(size), 0);
      return static_cast<std::size_t>(index);
    };
    end = std::min(place(last) + 1, size);
    begin = std::min(place(first), end);
  }
  // The same, but empty whenever both count from the end and are the wrong way round.
  static StringRange ordered(std::int64_t first, std::int64_t last, std::size_t size) {
    return {first, last, first < 0 && first > last ? 0 : size};
  }

  std::size_t begin;
  std::size_t end;
};

}  // namespace aerie
