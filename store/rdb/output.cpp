#include "store/rdb/output.h"

extern "C" {
#include <lzf.h>
}

#include <bitset>
#include <cstring>
#include <utility>

#include "base/numbers.h"

namespace aerie::store::rdb {
namespace {

constexpr std::size_t longest_integer = 11;
constexpr std::size_t min_saving = 4;
constexpr std::size_t longest_counted = 128;

// LZF saves at most a byte for each run of three bytes that came before. Counting those in a short text costs
// far less than LZF's own table, which does not fit in the nearest cache.
bool may_compress(std::string_view text) {
  constexpr int hash_bits = 12;
  if (text.size() > longest_counted) return true;
  std::bitset<1 << hash_bits> seen;
  std::size_t repeats = 0;
  std::uint32_t run = 0;
  for (const char byte : text) {
    run = (run | static_cast<std::uint8_t>(byte)) << 8;
    const std::uint32_t hash = run * 0x9e3779b1U >> (32 - hash_bits);
    if (seen[hash] && ++repeats > min_saving) return true;
    seen[hash] = true;
  }
  return false;
}

}  // namespace

void Output::long_length(std::uint64_t number) {
  if (number < 1 << 14) {
    raw(__builtin_bswap16(static_cast<std::uint16_t>(mark::length_14 << 8 | number)));
  } else if (std::in_range<std::uint32_t>(number)) {
    raw(mark::length_32);
    raw(__builtin_bswap32(static_cast<std::uint32_t>(number)));
  } else {
    raw(mark::length_64);
    raw(__builtin_bswap64(number));
  }
}

void Output::integer(std::int64_t number) {
  count_item();
  if (std::in_range<std::int8_t>(number)) {
    raw(mark::integer_8);
    raw(static_cast<std::int8_t>(number));
  } else if (std::in_range<std::int16_t>(number)) {
    raw(mark::integer_16);
    raw(static_cast<std::int16_t>(number));
  } else if (std::in_range<std::int32_t>(number)) {
    raw(mark::integer_32);
    raw(static_cast<std::int32_t>(number));
  } else {
    Digits buffer;
    const std::string_view digits = buffer.print(number);
    length(digits.size());
    buffer_.append(digits);
  }
}

void Output::any_string(std::string_view text) {
  if (std::int64_t number = 0; text.size() <= longest_integer && read_integer(text, number))
    return integer(number);
  work_ += work_per_item + text.size();
  if (compression_ != Compression::off && text.size() >= shortest_compressed &&
      text.size() <= longest_compressed && try_compressed(text))
    return;
  length(text.size());
  buffer_.append(text);
}

// Compresses to beyond the place of the longest head, and closes the gap once the head is known.
[[gnu::noinline]] bool Output::try_compressed(std::string_view text) {
  constexpr std::size_t longest_head = 11;
  const bool is_sampled = compression_ == Compression::quick && text.size() > 2 * longest_counted;
  if (!may_compress(is_sampled ? text.substr(text.size() / 2, longest_counted) : text)) return false;
  const std::size_t start = buffer_.size();
  const char* const compressed = buffer_.reserve_tail(longest_head + text.size()) + longest_head;
  buffer_.advance(longest_head);
  const std::size_t size = append_compressed(buffer_, text, text.size() - min_saving);
  buffer_.truncate(start);
  if (size == 0) return false;
  raw(mark::compressed);
  length(size);
  length(text.size());
  std::memmove(buffer_.reserve_tail(size), compressed, size);
  buffer_.advance(size);
  return true;
}

std::size_t append_compressed(Buffer& out, std::string_view text, std::size_t maximum) {
  const std::size_t size = lzf_compress(text.data(), static_cast<unsigned>(text.size()),
                                        out.reserve_tail(maximum), static_cast<unsigned>(maximum));
  out.advance(size);
  return size;
}

}  // namespace aerie::store::rdb
