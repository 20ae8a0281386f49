#include "store/types/stream/entry_block.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "base/bytes.h"
#include "store/memory/tidying.h"

namespace aerie::store {
namespace {

// Whatever the settings say: a block is searched from its start, and its counts have 16 bits.
constexpr std::size_t largest_listpack = std::size_t{64} * 1024;
constexpr std::size_t longest_varint = 10;

char* put_varint(char* out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  *out++ = static_cast<char>(number);
  return out;
}

std::uint64_t take_varint(const char*& in) {
  std::uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*in++);
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
}

std::size_t varint_size(std::uint64_t number) { return (std::bit_width(number | 1) + 6) / 7; }

std::uint64_t zigzag(std::int64_t number) {
  return (static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63);
}

std::size_t listpack_size_of_number(std::uint64_t bits) {
  if (bits < 128) return 2;
  const auto width = std::bit_width(zigzag(static_cast<std::int64_t>(bits)));
  return width <= 13 ? 3 : width <= 16 ? 4 : width <= 24 ? 5 : width <= 32 ? 6 : 10;
}

std::size_t listpack_size_of_text(std::size_t length) {
  const std::size_t size = length + (length < 64 ? 1 : length < 4096 ? 2 : 5);
  return size + varint_size(size);
}

// Writes words, and adds up what they would take in a listpack.
struct WordWriter {
  void number(std::uint64_t value) {
    out = put_varint(out, value);
    listpack_bytes += listpack_size_of_number(value);
  }
  void word(std::string_view text) {
    const std::optional<std::int64_t> integer = parse_integer(text);
    listpack_bytes += integer ? listpack_size_of_number(static_cast<std::uint64_t>(*integer))
                              : listpack_size_of_text(text.size());
    if (integer && zigzag(*integer) >> 63 == 0) {
      out = put_varint(out, 2 * zigzag(*integer) + 1);
    } else {
      out = put_varint(out, 2 * text.size());
      copy_bytes(out, text);
      out += text.size();
    }
  }

  char* out;
  std::size_t listpack_bytes = 0;
};

std::string_view take_word(const char*& in, Digits& digits) {
  const std::uint64_t head = take_varint(in);
  if (head % 2 == 1) return digits.print(static_cast<std::int64_t>((head >> 2) ^ (0 - ((head >> 1) & 1))));
  in += head / 2;
  return {in - head / 2, head / 2};
}

// No more than this is needed for every `step`th word from `first` on.
std::size_t reserve_tail(StreamWords words, std::size_t first, std::size_t step) {
  std::size_t size = 0;
  for (std::size_t i = first; i < words.size(); i += step)
    size += words[i].size() + varint_size(2 * words[i].size());
  return size;
}

}  // namespace

StreamEntry::Reader StreamEntry::read() const {
  Reader reader;
  reader.fields_ = shared_fields_;
  reader.values_ = words_;
  reader.pairs_ = take_varint(shared_fields_ ? reader.fields_ : reader.values_);
  return reader;
}

std::string_view StreamEntry::Reader::field() {
  return take_word(fields_ ? fields_ : values_, field_digits_);
}
std::string_view StreamEntry::Reader::value() { return take_word(values_, value_digits_); }

StreamBlock::StreamBlock(StreamId id, StreamWords words, std::size_t digits) : base_(id) {
  // The header, the end byte, two counts of entries and the zero after the fields.
  constexpr std::size_t empty_listpack = 13;
  WordWriter writer{make_room(std::max(digits, longest_varint + reserve_tail(words, 0, 2))), empty_listpack};
  writer.number(words.size() / 2);
  for (std::size_t i = 0; i < words.size(); i += 2) writer.word(words[i]);
  used_ = first_offset_ = static_cast<std::uint32_t>(writer.out - data_.data());
  listpack_bytes_ = static_cast<std::uint32_t>(writer.listpack_bytes);
  append(id, words);
}

StreamEntry StreamBlock::at(std::size_t offset) const {
  const char* in = data_.data() + offset;
  const std::uint64_t head = take_varint(in);
  const std::uint64_t later = take_varint(in);
  StreamEntry entry;
  entry.id_ = {base_.ms + later, take_varint(in) + (later == 0 ? base_.sequence : 0)};
  entry.shared_fields_ = head % 2 == 1 ? data_.data() : nullptr;
  entry.words_ = in;
  entry.end_ = in + head / 2;
  return entry;
}

std::size_t StreamBlock::offset_of(StreamId id) const {
  std::size_t offset = first_offset_;
  while (offset < used_) {
    const StreamEntry entry = at(offset);
    if (entry.id() >= id) break;
    offset = after(entry);
  }
  return offset;
}

bool StreamBlock::accepts(StreamWords words, const EncodingLimits& limits) const {
  if (limits.stream_node_max_entries != 0 && added_ >= limits.stream_node_max_entries) return false;
  std::size_t size = listpack_bytes_ + (added_ >= 128 ? 1 : 0);
  for (const std::string_view word : words) size += word.size();
  return size < largest_listpack &&
         (limits.stream_node_max_bytes == 0 || size < limits.stream_node_max_bytes);
}

bool StreamBlock::shares_fields(StreamWords words) const {
  const char* in = data_.data();
  if (take_varint(in) != words.size() / 2) return false;
  Digits digits;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    if (!same_bytes(take_word(in, digits), words[i])) return false;
  }
  return true;
}

char* StreamBlock::make_room(std::size_t extra) {
  const std::size_t needed = used_ + extra;
  if (needed > data_.size()) data_.resize(heap::rounded(needed + std::min<std::size_t>(used_ / 2, 4096)));
  return data_.edit() + used_;
}

void StreamBlock::append(StreamId id, StreamWords words) {
  const bool shares = shares_fields(words);
  const std::size_t first = shares ? 1 : 0;
  const std::size_t step = first + 1;
  const std::uint64_t later = id.ms - base_.ms;
  const std::uint64_t sequence = id.sequence - (later == 0 ? base_.sequence : 0);
  const std::size_t maximum = reserve_tail(words, first, step) + (shares ? 0 : varint_size(words.size() / 2));
  const std::size_t head_size = varint_size(2 * maximum);

  char* const head = make_room(head_size + varint_size(later) + varint_size(sequence) + maximum);
  char* const start = put_varint(put_varint(head + head_size, later), sequence);
  WordWriter writer{start};
  if (!shares) writer.number(words.size() / 2);
  for (std::size_t i = first; i < words.size(); i += step) writer.word(words[i]);

  // Integers can leave the size shorter than its place, which is then filled with continuation bytes.
  std::uint64_t rest = 2 * static_cast<std::uint64_t>(writer.out - start) + first;
  for (std::size_t i = 1; i <= head_size; ++i, rest >>= 7) {
    head[i - 1] = static_cast<char>(i < head_size ? rest | 0x80 : rest);
  }

  // A listpack's entry also has its flags, its ID and its number of items.
  writer.listpack_bytes += 2 + listpack_size_of_number(later) +
                           listpack_size_of_number(id.sequence - base_.sequence) +
                           listpack_size_of_number(shares ? words.size() / 2 + 3 : words.size() + 4);
  listpack_bytes_ += static_cast<std::uint32_t>(std::min(writer.listpack_bytes, largest_listpack));
  used_ = static_cast<std::uint32_t>(writer.out - data_.data());
  last_ = id;
  ++size_;
  ++added_;
}

void StreamBlock::erase(std::size_t from, std::size_t to, std::size_t count) noexcept {
  char* const data = data_.edit();
  std::memmove(data + from, data + to, used_ - to);
  used_ -= static_cast<std::uint32_t>(to - from);
  size_ -= static_cast<std::uint16_t>(count);
  if (used_ < data_.size() / 2) shrink_to_fit();
}

void StreamBlock::shrink_to_fit() noexcept {
  if_memory_allows([&] { data_.resize(used_); });
}

}  // namespace aerie::store
