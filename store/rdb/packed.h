#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/numbers.h"

// Readers of the packed collections that Redis saves as one string. They check every byte, and throw Damage.
// An item that they give lasts until the next one.
namespace aerie::store::rdb {

inline constexpr std::uint8_t end_of_items = 0xff;
// A count of items that stands for this many or more.
inline constexpr std::size_t too_many_to_count = UINT16_MAX;

//   | size (4) | count (2) | (head, body, size of both)... | end |
//
// An item's size is in groups of 7 bits, highest first, each but the first with the top bit set. Redis 7 puts
// a group of zeros before a size of several groups that are all ones.
namespace listpack {
inline constexpr std::size_t header_size = 6;
// A head below the first of these is itself a number. The first three have the top bits of a size or number.
inline constexpr std::uint8_t text_6 = 0x80;
inline constexpr std::uint8_t integer_13 = 0xc0;
inline constexpr std::uint8_t text_12 = 0xe0;
inline constexpr std::uint8_t text_32 = 0xf0;
inline constexpr std::uint8_t first_integer = 0xf1;
inline constexpr std::array<std::size_t, 4> integer_sizes{2, 3, 4, 8};
}  // namespace listpack

// What the readers share: the bytes that are left.
class PackedBytes {
 protected:
  // `damaged` is the cause that any fault is given.
  PackedBytes(std::string_view bytes, const char* damaged) : rest_(bytes), damaged_(damaged) {}

  void check(bool is_sound) const;
  std::string_view take(std::size_t count);
  std::uint8_t byte() { return static_cast<std::uint8_t>(take(1)[0]); }
  // Little-endian.
  std::int64_t take_signed(std::size_t size);
  std::uint64_t take_unsigned(std::size_t size);
  // Whether the end mark is next. It must then be the last byte.
  bool is_at_end_mark() const;

  std::string_view rest_;
  Digits digits_;

 private:
  const char* damaged_;
};

class ListpackReader : PackedBytes {
 public:
  explicit ListpackReader(std::string_view bytes);

  bool done() const;
  std::string_view next();
  // The same for an item that must be an integer.
  std::int64_t next_integer();

 private:
  // Says whether it is `text` or `number` that was set.
  bool read_item(std::string_view& text, std::int64_t& number);
  void check_size_after(std::size_t size);

  std::size_t declared_ = 0;
  std::size_t count_ = 0;
};

//   | size (4) | offset of the last item (4) | count (2) | (size of the item before, head, body)... | end |
class ZiplistReader : PackedBytes {
 public:
  explicit ZiplistReader(std::string_view bytes);

  bool done() const;
  std::string_view next();

 private:
  std::string_view read_body();

  std::size_t last_item_from_end_ = 0;
  std::size_t previous_size_ = 0;
  std::size_t declared_ = 0;
  std::size_t count_ = 0;
};

//   | pairs (1) | (size, name, size, padding's size (1), value, padding)... | end |
class ZipmapReader : PackedBytes {
 public:
  explicit ZipmapReader(std::string_view bytes);

  bool done() const;
  std::string_view next();

 private:
  std::size_t declared_pairs_;
  std::size_t count_ = 0;
};

//   | size of each number (4) | count (4) | ascending numbers |
class IntsetReader : PackedBytes {
 public:
  explicit IntsetReader(std::string_view bytes);

  bool done() const { return rest_.empty(); }
  std::string_view next();

 private:
  std::size_t width_;
};

}  // namespace aerie::store::rdb
