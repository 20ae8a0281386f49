#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace aerie::store::arrays {

// Room for the text of an element that is kept within its cell.
using TextBuffer = std::array<char, 40>;

// One element's value, as a word whose high bytes are zero as far as can be, since a leaf leaves those out.
//
//   empty        |                                  0 |
//   long text    |        address of its block   | 00 |
//   integer      |                      zigzag   | 01 |
//   short text   | up to 7 bytes |     length (6) | 10 |
//   decimal      | digits (56) | scale (5) | sign | 11 |     -12.50 has the digits 1250 and the scale 2
//
// A block is   | length (7) | is shared (1) |  text |   or, from 127 bytes on, has 127 there and then 8 bytes
// of length.
//
// Like a pointer, a cell is copied freely, and one holder releases it: or two, once it is shared.
class Cell {
 public:
  static constexpr std::size_t address_width = 6;

  Cell() = default;
  explicit Cell(std::uint64_t bits) : bits_(bits) {}
  static Cell none() { return Cell(0); }
  // Allocates, for a long text.
  static Cell of(std::string_view text);

  explicit operator bool() const { return bits_ != 0; }
  std::uint64_t bits() const { return bits_; }
  // The bytes that hold all of bits(). Relocation does not change it.
  std::size_t width() const {
    return has_block() ? address_width : (static_cast<std::size_t>(std::bit_width(bits_)) + 7) / 8;
  }

  // It lasts as long as both the cell and the buffer.
  std::string_view text(TextBuffer& buffer) const { return has_block() ? long_text() : print(buffer); }
  // Integers of more than 62 bits are texts.
  bool is_integer() const { return kind() == Kind::integer; }
  std::int64_t integer() const { return static_cast<std::int64_t>((bits_ >> 3) ^ -((bits_ >> 2) & 1)); }

  bool has_block() const { return kind() == Kind::long_text && bits_ != 0; }
  std::size_t memory() const { return has_block() ? block_memory() : 0; }
  bool is_shared() const { return has_block() && (*block() & shared_bit) != 0; }
  void share() const {
    if (has_block()) *block() |= shared_bit;
  }
  void release() const noexcept {
    if (has_block()) release_block();
  }
  Cell deep_copy() const { return has_block() ? of(long_text()) : *this; }
  Cell relocated() const;
  void prefetch() const {
    if (has_block()) aerie::prefetch(block(), 32);
  }

 private:
  enum class Kind : std::uint8_t { long_text, integer, short_text, decimal };

  static constexpr std::uint8_t shared_bit = 1;
  static constexpr std::size_t length_follows = 127;

  static Cell of(Kind kind, std::uint64_t payload) {
    return Cell(payload << 2 | static_cast<std::uint64_t>(kind));
  }
  static Cell of_block(const void* block);
  // Empty unless the text is a decimal that fits, and would be printed the same.
  static Cell of_decimal(std::string_view text);

  Kind kind() const { return static_cast<Kind>(bits_ & 3); }
  std::uint8_t* block() const { return reinterpret_cast<std::uint8_t*>(bits_); }
  std::string_view long_text() const {
    const char* rest = reinterpret_cast<const char*>(block()) + 1;
    const std::size_t length = *block() >> 1;
    if (length < length_follows) return {rest, length};
    return {rest + sizeof(std::uint64_t), load<std::uint64_t>(rest)};
  }
  std::size_t block_size() const;
  std::size_t block_memory() const;
  void release_block() const noexcept;
  std::string_view print(TextBuffer& buffer) const;
  std::string_view print_decimal(TextBuffer& buffer) const;

  std::uint64_t bits_;
};

}  // namespace aerie::store::arrays
