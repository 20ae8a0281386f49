#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "store/containers/counted_text.h"

namespace aerie::store {

// A field of a hash.
struct Field {
  std::string_view name;
  std::string_view value;
  Expiry expiry;
};

// Whether setting a field that exists also replaces its expiry time.
enum class OldExpiry : std::uint8_t { replace, keep };

// How a field is laid out, in a big hash's node:
//
//   | name, counted | (spare mark | stamp (6))? | value, counted |
//
// Only a field that expires has a stamp. It is the field's place in the queue of times, and once the node
// has left the hash, the time itself.
struct FieldRecord {
  static constexpr std::size_t stamp_size = 6;
  static constexpr std::uint64_t greatest_stamp = (std::uint64_t{1} << (8 * stamp_size)) - 1;

  static FieldRecord read(const char* at) {
    const std::string_view name = counted::read(at);
    at = counted::after(name);
    if (*at != counted::spare_mark) return {name, counted::read(at), std::nullopt};
    std::uint64_t stamp = 0;
    std::memcpy(&stamp, at + 1, stamp_size);
    return {name, counted::read(at + 1 + stamp_size), stamp};
  }
  // Of one that was read.
  const char* end() const { return counted::after(value); }
  // For a node that has left the hash.
  Field field() const {
    if (!stamp) return {name, value, std::nullopt};
    return {name, value, Time(Time::duration(static_cast<std::int64_t>(*stamp)))};
  }

  std::size_t size() const { return counted::size_of(name) + stamp_buffer() + counted::size_of(value); }
  std::size_t stamp_buffer() const { return stamp ? 1 + stamp_size : 0; }
  // Returns the end of what it wrote.
  char* write(char* out) const {
    return counted::write(write_stamp(counted::write(out, name), stamp), value);
  }
  static char* write_stamp(char* out, std::optional<std::uint64_t> stamp) {
    if (!stamp) return out;
    *out = counted::spare_mark;
    std::memcpy(out + 1, &*stamp, stamp_size);
    return out + 1 + stamp_size;
  }

  std::string_view name;
  std::string_view value;
  std::optional<std::uint64_t> stamp;
};

}  // namespace aerie::store
