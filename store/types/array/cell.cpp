#include "store/types/array/cell.h"

#include <algorithm>
#include <charconv>

#include "base/invariant.h"
#include "base/numbers.h"
#include "store/memory/heap.h"

namespace aerie::store::arrays {
namespace {

constexpr std::size_t max_short_length = 7;
constexpr std::size_t max_scale = 31;
constexpr std::uint64_t digits_limit = std::uint64_t{1} << 56;
constexpr std::uint64_t zigzag_limit = std::uint64_t{1} << 62;

}  // namespace

Cell Cell::of(std::string_view text) {
  if (std::int64_t number = 0; read_integer(text, number)) {
    const auto zigzag = static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
    if (zigzag < zigzag_limit) return of(Kind::integer, zigzag);
  }
  if (const Cell decimal = of_decimal(text)) return decimal;
  if (text.size() <= max_short_length) {
    std::uint64_t bytes = 0;
    for (std::size_t at = text.size(); at-- > 0;) bytes = bytes << 8 | static_cast<std::uint8_t>(text[at]);
    return of(Kind::short_text, bytes << 6 | text.size());
  }

  const bool has_long_length = text.size() >= length_follows;
  const std::size_t header = 1 + (has_long_length ? sizeof(std::uint64_t) : 0);
  char* block = static_cast<char*>(heap::allocate(header + text.size()));
  block[0] = static_cast<char>(std::min(text.size(), length_follows) << 1);
  if (has_long_length) put(block + 1, std::uint64_t{text.size()});
  copy_bytes(block + header, text);
  return of_block(block);
}

Cell Cell::of_block(const void* block) {
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  invariant(address >> (8 * address_width) == 0, "an address has 48 bits");
  return Cell(address);
}

Cell Cell::of_decimal(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.size() < 3 || text.size() > max_scale + 2 || (text[0] == '0' && text[1] != '.')) return none();
  std::uint64_t digits = 0;
  std::size_t scale = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '.' && scale == 0 && at > 0 && at + 1 < text.size()) {
      scale = text.size() - at - 1;
      continue;
    }
    if (text[at] < '0' || text[at] > '9') return none();
    digits = digits * 10 + static_cast<std::uint64_t>(text[at] - '0');
    if (digits >= digits_limit) return none();
  }
  return scale == 0 ? none() : of(Kind::decimal, digits << 6 | scale << 1 | (is_negative ? 1 : 0));
}

std::string_view Cell::print(TextBuffer& buffer) const {
  if (kind() == Kind::decimal) return print_decimal(buffer);
  if (kind() == Kind::integer)
    return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), integer()).ptr};
  put(buffer.data(), bits_ >> 8);
  return {buffer.data(), (bits_ & 0xff) >> 2};
}

std::string_view Cell::print_decimal(TextBuffer& buffer) const {
  char* const end = buffer.data() + buffer.size();
  char* out = end;
  std::uint64_t digits = bits_ >> 8;
  const auto print_digit = [&] {
    *--out = static_cast<char>('0' + digits % 10);
    digits /= 10;
  };
  for (std::size_t scale = (bits_ >> 3) & max_scale; scale > 0; --scale) print_digit();
  *--out = '.';
  print_digit();
  while (digits > 0) print_digit();
  if ((bits_ >> 2 & 1) != 0) *--out = '-';
  return {out, end};
}

std::size_t Cell::block_size() const {
  const std::string_view text = long_text();
  return static_cast<std::size_t>(text.data() - reinterpret_cast<const char*>(block())) + text.size();
}

std::size_t Cell::block_memory() const { return heap::rounded(block_size()); }

void Cell::release_block() const noexcept {
  if (is_shared()) {
    *block() ^= shared_bit;
  } else {
    heap::release(block(), block_size());
  }
}

Cell Cell::relocated() const { return has_block() ? of_block(heap::relocate(block(), block_size())) : *this; }

}  // namespace aerie::store::arrays
