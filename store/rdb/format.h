#pragma once

#include <algorithm>
#include <cstdint>

namespace aerie::store {
class Keyspace;
class Value;
}  // namespace aerie::store

// RDB, the format of snapshots and of DUMP's payloads.
namespace aerie::store::rdb {

// The formats that are written. Each one's value is its version number.
enum class Format : std::uint8_t {
  redis_7_0 = 10,
  redis_7_2 = 11,  // Valkey reads these first two.
  redis_7_4 = 12,
  redis_8_6 = 13,
  redis_8_8 = 14,
  valkey_9 = 80,
};

// The oldest of Redis's formats that some data can be written in.
struct Needs {
  static constexpr Needs exactly(Format format) { return {format, format}; }
  void include(Needs other) {
    *this = {std::max(lossless, other.lossless), std::max(minimum, other.minimum)};
  }

  Format lossless = Format::redis_7_0;
  // Between the two, only statistics are lost, such as when a stream's consumer last got an entry.
  Format minimum = Format::redis_7_0;
};

Needs needs_of(const Value& value);
// From counters, with no walk. Values that are deleted but not yet freed may still count.
Needs needs_of(const Keyspace& keyspace);

inline Format oldest_format(Needs needs) { return needs.lossless; }
// For a reader that is Valkey 9 or later, whose own format holds what Redis 7.4's does.
inline Format format_for_valkey(Needs needs) {
  return needs.lossless == Format::redis_7_4 ? Format::valkey_9 : needs.lossless;
}
inline bool can_hold(Format format, Needs needs) {
  return needs.minimum <= (format == Format::valkey_9 ? Format::redis_7_4 : format);
}

}  // namespace aerie::store::rdb
