#include "store/rdb/packed.h"

#include <cstring>

#include "base/bytes.h"
#include "store/rdb/input.h"

namespace aerie::store::rdb {
namespace {

// In a ziplist or a zipmap, says that a size of four bytes follows.
constexpr std::uint8_t long_size = 254;

bool counts_agree(std::size_t declared, std::size_t count) {
  return declared == count || declared == too_many_to_count;
}

}  // namespace

void PackedBytes::check(bool is_sound) const { require(is_sound, damaged_); }

std::string_view PackedBytes::take(std::size_t count) {
  check(count <= rest_.size());
  const std::string_view taken(rest_.data(), count);
  rest_.remove_prefix(count);
  return taken;
}

std::uint64_t PackedBytes::take_unsigned(std::size_t size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, take(size).data(), size);
  return bits;
}

std::int64_t PackedBytes::take_signed(std::size_t size) { return extend_sign(take_unsigned(size), size); }

bool PackedBytes::is_at_end_mark() const {
  check(!rest_.empty());
  if (static_cast<std::uint8_t>(rest_[0]) != end_of_items) return false;
  check(rest_.size() == 1);
  return true;
}

ListpackReader::ListpackReader(std::string_view bytes) : PackedBytes(bytes, "a listpack is damaged") {
  check(take_unsigned(4) == bytes.size());
  declared_ = take_unsigned(2);
}

bool ListpackReader::done() const {
  if (!is_at_end_mark()) return false;
  check(counts_agree(declared_, count_));
  return true;
}

bool ListpackReader::read_item(std::string_view& text, std::int64_t& number) {
  const std::size_t before = rest_.size();
  const std::uint8_t head = byte();
  bool is_text = false;
  if (head < listpack::text_6) {
    number = head;
  } else if (head >= listpack::integer_13 && head < listpack::text_12) {
    number = ((head & 0x0f) << 8 | byte()) - (head & 0x10 ? 1 << 12 : 0);
  } else if (head >= listpack::first_integer) {
    const std::size_t kind = head - std::size_t{listpack::first_integer};
    check(kind < listpack::integer_sizes.size());
    number = take_signed(listpack::integer_sizes[kind]);
  } else {
    is_text = true;
    text = take(head < listpack::integer_13 ? head & 0x3fU
                : head < listpack::text_32  ? (head & 0x0fU) << 8 | byte()
                                            : take_unsigned(4));
  }
  check_size_after(before - rest_.size());
  ++count_;
  return is_text;
}

void ListpackReader::check_size_after(std::size_t size) {
  std::size_t found = byte();
  check(found < 0x80);
  if (found == 0) check(size > 127 && (size & (size + 1)) == 0);
  while (found < size) {
    const std::uint8_t group = byte();
    check(group >= 0x80);
    found = found << 7 | (group & 0x7fU);
  }
  check(found == size);
}

std::string_view ListpackReader::next() {
  std::string_view text;
  std::int64_t number = 0;
  return read_item(text, number) ? text : digits_.print(number);
}

std::int64_t ListpackReader::next_integer() {
  std::string_view text;
  std::int64_t number = 0;
  check(!read_item(text, number));
  return number;
}

ZiplistReader::ZiplistReader(std::string_view bytes) : PackedBytes(bytes, "a ziplist is damaged") {
  check(take_unsigned(4) == bytes.size());
  last_item_from_end_ = bytes.size() - take_unsigned(4);
  declared_ = take_unsigned(2);
}

bool ZiplistReader::done() const {
  if (!is_at_end_mark()) return false;
  check(counts_agree(declared_, count_) && last_item_from_end_ == previous_size_ + 1);
  return true;
}

std::string_view ZiplistReader::next() {
  const std::size_t before = rest_.size();
  const std::uint8_t previous = byte();
  check(previous != end_of_items && (previous == long_size ? take_unsigned(4) : previous) == previous_size_);
  const std::string_view item = read_body();
  previous_size_ = before - rest_.size();
  ++count_;
  return item;
}

std::string_view ZiplistReader::read_body() {
  const std::uint8_t head = byte();
  if (head < 0x40) return take(head);
  if (head < 0x80) return take((head & 0x3fU) << 8 | byte());
  if (head < 0xc0) return take(__builtin_bswap32(static_cast<std::uint32_t>(take_unsigned(4))));
  switch (head) {
    case 0xfe: return digits_.print(take_signed(1));
    case 0xc0: return digits_.print(take_signed(2));
    case 0xf0: return digits_.print(take_signed(3));
    case 0xd0: return digits_.print(take_signed(4));
    case 0xe0: return digits_.print(take_signed(8));
    default: check(head >= 0xf1 && head <= 0xfd); return digits_.print(head - 0xf1);
  }
}

ZipmapReader::ZipmapReader(std::string_view bytes)
    : PackedBytes(bytes, "a zipmap is damaged"), declared_pairs_(byte()) {}

bool ZipmapReader::done() const {
  if (!is_at_end_mark()) return false;
  check(declared_pairs_ >= long_size || 2 * declared_pairs_ == count_);
  return true;
}

std::string_view ZipmapReader::next() {
  const std::uint8_t first = byte();
  check(first != end_of_items);
  const std::size_t size = first == long_size ? take_unsigned(4) : first;
  const std::size_t padding = count_++ % 2 == 1 ? byte() : 0;
  return take(size + padding).substr(0, size);
}

IntsetReader::IntsetReader(std::string_view bytes)
    : PackedBytes(bytes, "an intset is damaged"), width_(take_unsigned(4)) {
  check(width_ == 2 || width_ == 4 || width_ == 8);
  const std::uint64_t count = take_unsigned(4);
  check(count * width_ == rest_.size());
}

std::string_view IntsetReader::next() {
  const std::int64_t number = take_signed(width_);
  if (!done()) check(number < IntsetReader(*this).take_signed(width_));
  return digits_.print(number);
}

}  // namespace aerie::store::rdb
