#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "store/table/directory.h"

// The bytes of a small set or hash: none at all, or a count and then the records in insertion order.
//
//   | count (2) | record | record | ...
//
// `Bytes` has bytes(), data() and splice(), as Value has.
namespace aerie::store::records {

using Count = std::uint16_t;
inline constexpr std::size_t max_count = std::numeric_limits<Count>::max();

inline std::size_t count(std::string_view bytes) { return bytes.empty() ? 0 : load<Count>(bytes.data()); }
inline const char* begin(std::string_view bytes) {
  return bytes.data() + (bytes.empty() ? 0 : sizeof(Count));
}
inline const char* end(std::string_view bytes) { return bytes.data() + bytes.size(); }

// Room at the end for `added` records, of `size` bytes in all.
template <class Bytes>
char* append(Bytes& storage, std::size_t size, std::size_t added = 1) {
  const std::size_t old_count = count(storage.bytes());
  const std::size_t header = old_count == 0 ? sizeof(Count) : 0;
  char* gap = storage.splice(storage.bytes().size(), 0, header + size) + header;
  put(storage.data(), static_cast<Count>(old_count + added));
  return gap;
}

// Turns the `size` bytes at `at` into room for `new_size`.
template <class Bytes>
char* resize(Bytes& storage, const char* at, std::size_t size, std::size_t new_size) {
  return storage.splice(static_cast<std::size_t>(at - storage.bytes().data()), size, new_size);
}

template <class Bytes>
void remove(Bytes& storage, const char* at, std::size_t size) {
  const std::size_t left = count(storage.bytes()) - 1;
  if (left == 0) {
    storage.splice(0, storage.bytes().size(), 0);
    return;
  }
  resize(storage, at, size, 0);
  put(storage.data(), static_cast<Count>(left));
}

// Whether any two of words[0], words[step], words[2 * step]... are the same.
inline bool has_repeats(std::span<const std::string_view> words, std::size_t step) {
  std::bitset<8192> seen;
  for (std::size_t index = 0; index < words.size(); index += step) {
    const std::size_t bit = hash_bytes(words[index], 0) % seen.size();
    for (std::size_t earlier = 0; seen[bit] && earlier < index; earlier += step) {
      if (same_bytes(words[earlier], words[index])) return true;
    }
    seen[bit] = true;
  }
  return false;
}

}  // namespace aerie::store::records
