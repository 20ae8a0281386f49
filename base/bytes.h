#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace aerie {

static_assert(std::endian::native == std::endian::little, "packed layouts are little-endian");

// Reads and writes at any alignment.
template <class Item>
Item load(const void* from) {
  Item item;
  std::memcpy(&item, from, sizeof item);
  return item;
}
template <class Item>
void put(void* to, const Item& item) {
  std::memcpy(to, &item, sizeof item);
}

// The fewest bytes that hold the number with its sign.
inline std::size_t width_of(std::int64_t number) {
  return static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(number < 0 ? ~number : number))) /
             8 +
         1;
}
// The signed number in the lowest `width` bytes, of which there are 1 to 8.
inline std::int64_t extend_sign(std::uint64_t bits, std::size_t width) {
  const std::size_t unused = 64 - 8 * width;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

// The same as ==, but without a call for the short strings that keys and fields mostly are.
[[gnu::always_inline]] inline bool same_bytes(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  const auto differ = [&]<class Word>(Word, std::size_t at) {
    return load<Word>(a.data() + at) ^ load<Word>(b.data() + at);
  };
  if (size >= 8 && size <= 16) return (differ(std::uint64_t{}, 0) | differ(std::uint64_t{}, size - 8)) == 0;
  if (size >= 4 && size < 8) return (differ(std::uint32_t{}, 0) | differ(std::uint32_t{}, size - 4)) == 0;
  if (size == 3) return (differ(std::uint16_t{}, 0) | differ(std::uint16_t{}, 1)) == 0;
  return a == b;
}

// The ranges must not overlap. Unlike memcpy it takes an empty view with no address.
inline void copy_bytes(char* to, std::string_view from) {
  const std::size_t size = from.size();
  if (size >= 16 && size <= 32) {
    std::memcpy(to, from.data(), 16);
    std::memcpy(to + size - 16, from.data() + size - 16, 16);
  } else if (size > 0) {
    std::memcpy(to, from.data(), size);
  }
}

inline constexpr std::size_t cache_line = 64;

// Starts loading the cache line at `offset` from `start`, which need not be a valid address.
inline void prefetch_line(const void* start, std::size_t offset = 0) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(start) + offset));
  // g++ deletes a loop or a call that only prefetches, as having no effect.
  asm volatile("");
}
// The same for a range.
inline void prefetch(const void* start, std::size_t size = 1) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  for (std::uintptr_t line = first & ~(cache_line - 1); line < first + size; line += cache_line) {
    prefetch_line(reinterpret_cast<const void*>(line));
  }
}

}  // namespace aerie
