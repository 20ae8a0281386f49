#pragma once

#include <cstddef>
#include <cstdint>

// The numbers that the format gives to things.
namespace aerie::store::rdb {

inline constexpr int newest_redis_version = 14;
inline constexpr int valkey_version = 80;

constexpr bool is_known_version(int version) {
  return version <= newest_redis_version || version == valkey_version;
}

// The byte that starts a record: a value's type, or else an opcode.
enum class Code : std::uint8_t {
  string = 0,
  list = 1,
  set = 2,
  zset_with_text_scores = 3,
  hash = 4,
  zset = 5,
  early_module = 6,
  module = 7,
  hash_zipmap = 9,
  list_ziplist = 10,
  set_intset = 11,
  zset_ziplist = 12,
  hash_ziplist = 13,
  list_of_ziplists = 14,
  stream = 15,
  hash_listpack = 16,
  zset_listpack = 17,
  list_of_listpacks = 18,
  stream_with_counts = 19,
  set_listpack = 20,
  stream_with_activity = 21,

  // Valkey's own format has only the first of these, with another layout.
  early_timed_hash = 22,
  valkey_timed_hash = 22,
  early_timed_hash_listpack = 23,
  timed_hash = 24,
  timed_hash_listpack = 25,
  stream_with_idempotency = 26,
  stream_with_released = 27,
  array = 28,
  // 128 to 191 are kept for types that only Aerie has.

  key_metadata = 243,  // In Valkey's format, a cluster's import of slots.
  slot_sizes = 244,
  function = 245,
  early_function = 246,
  module_aux = 247,
  idle_time = 248,
  frequency = 249,
  aux = 250,
  resize = 251,
  expiry_ms = 252,
  expiry_seconds = 253,
  select = 254,
  end = 255,
};

// A length is one of these, with its numbers big-endian:
//
//   | 00 6 bits |    | 01 14 bits |    | 0x80 | 32 bits |    | 0x81 | 64 bits |
//
// A string is a length and its bytes, or starts with one of the marks from 0xc0 on.
namespace mark {
inline constexpr std::uint8_t length_14 = 0x40;
inline constexpr std::uint8_t length_32 = 0x80;
inline constexpr std::uint8_t length_64 = 0x81;
inline constexpr std::uint8_t integer_8 = 0xc0;
inline constexpr std::uint8_t integer_16 = 0xc1;
inline constexpr std::uint8_t integer_32 = 0xc2;
inline constexpr std::uint8_t compressed = 0xc3;  // The length with LZF, the length without, and the bytes.
}  // namespace mark

// The flags of an entry in a stream's listpack.
inline constexpr std::int64_t entry_is_deleted = 1;
inline constexpr std::int64_t entry_shares_fields = 2;
// Entries that share their fields are bigger than their node: with the usual settings, up to 100 times.
inline constexpr std::size_t greatest_node_growth = 1000;

// Stands for a time or a count that is not known.
inline constexpr std::int64_t absent = -1;

// How much work one step of reading or writing takes on. Each item counts as its bytes and a fixed part.
inline constexpr std::size_t work_per_slice = std::size_t{32} * 1024;
inline constexpr std::size_t work_per_item = 64;

}  // namespace aerie::store::rdb
