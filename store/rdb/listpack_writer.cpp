#include "store/rdb/listpack_writer.h"

#include <algorithm>
#include <array>

#include "base/numbers.h"
#include "store/rdb/packed.h"

namespace aerie::store::rdb {
namespace {

bool fits_signed(std::int64_t number, std::size_t bits) {
  return bits == 64 || (number < 0 ? ~number : number) >> (bits - 1) == 0;
}

}  // namespace

ListpackWriter::ListpackWriter(Buffer& buffer) : buffer_(buffer) {
  buffer_.clear();
  buffer_.append_raw(std::array<char, listpack::header_size>{});
}

void ListpackWriter::add(std::int64_t number) {
  const std::size_t start = buffer_.size();
  if (number >= 0 && number < listpack::text_6) {
    buffer_.append_raw(static_cast<std::uint8_t>(number));
  } else if (fits_signed(number, 13)) {
    buffer_.append_raw(static_cast<std::uint8_t>(listpack::integer_13 | (number >> 8 & 0x1f)));
    buffer_.append_raw(static_cast<std::uint8_t>(number));
  } else {
    std::size_t kind = 0;
    while (!fits_signed(number, 8 * listpack::integer_sizes[kind])) ++kind;
    buffer_.append_raw(static_cast<std::uint8_t>(listpack::first_integer + kind));
    put(buffer_.reserve_tail(sizeof number), number);
    buffer_.advance(listpack::integer_sizes[kind]);
  }
  close_item(start);
}

void ListpackWriter::add(std::string_view text) {
  if (const auto number = parse_integer(text)) return add(*number);
  const std::size_t start = buffer_.size();
  if (text.size() < 1 << 6) {
    buffer_.append_raw(static_cast<std::uint8_t>(listpack::text_6 | text.size()));
  } else if (text.size() < 1 << 12) {
    buffer_.append_raw(static_cast<std::uint8_t>(listpack::text_12 | text.size() >> 8));
    buffer_.append_raw(static_cast<std::uint8_t>(text.size()));
  } else {
    buffer_.append_raw(listpack::text_32);
    buffer_.append_raw(static_cast<std::uint32_t>(text.size()));
  }
  buffer_.append(text);
  close_item(start);
}

void ListpackWriter::close_item(std::size_t start) {
  const std::size_t size = buffer_.size() - start;
  std::size_t shift = 0;
  while (size >> shift > 127) shift += 7;
  buffer_.append_raw(static_cast<std::uint8_t>(size >> shift));
  for (; shift > 0; shift -= 7) buffer_.append_raw(static_cast<std::uint8_t>(size >> (shift - 7) | 0x80));
  ++count_;
}

std::string_view ListpackWriter::finish() {
  buffer_.append_raw(end_of_items);
  put(buffer_.data(), static_cast<std::uint32_t>(buffer_.size()));
  put(buffer_.data() + 4, static_cast<std::uint16_t>(std::min(count_, too_many_to_count)));
  return buffer_.view();
}

}  // namespace aerie::store::rdb
