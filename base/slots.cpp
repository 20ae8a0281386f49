#include "base/slots.h"

#include <algorithm>
#include <functional>

#include "base/bytes.h"
#include "base/numbers.h"

namespace aerie {
namespace {

// crc_tables[n][byte] is the XMODEM CRC of that byte followed by n zeros, so eight bytes are looked up side
// by side.
constexpr auto crc_tables = [] {
  constexpr unsigned polynomial = 0x1021;
  std::array<std::array<std::uint16_t, 256>, 8> tables{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    unsigned crc = byte << 8;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = ((crc << 1) ^ (crc & 0x8000 ? polynomial : 0)) & 0xffff;
      table[byte] = static_cast<std::uint16_t>(crc);
    }
  }
  return tables;
}();

struct Checksum {
  Slot slot;
  bool has_brace;
};

[[gnu::always_inline]] inline Checksum checksum_of(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  unsigned crc = 0;
  std::uint64_t braces = 0;
  for (; text.size() >= 8; text.remove_prefix(8)) {
    const auto word = load<std::uint64_t>(text.data());
    const std::uint64_t zero_at_brace = word ^ (ones * '{');
    braces |= (zero_at_brace - ones) & ~zero_at_brace & (ones << 7);
    const std::uint64_t mixed = word ^ __builtin_bswap16(static_cast<std::uint16_t>(crc));
    crc = 0;
#pragma GCC unroll 8
    for (unsigned at = 0; at < 8; ++at) crc ^= crc_tables[7 - at][mixed >> (8 * at) & 0xff];
  }
  for (const unsigned char byte : text) {
    braces |= std::uint64_t{byte == '{'};
    crc = (crc << 8 & 0xffff) ^ crc_tables[0][crc >> 8 ^ byte];
  }
  return {static_cast<Slot>(crc % slot_count), braces != 0};
}

// Empty if there is none.
std::string_view hash_tag_of(std::string_view key) {
  const std::size_t open = key.find('{');
  const std::size_t close = key.find('}', open);
  return close == std::string_view::npos ? "" : key.substr(open + 1, close - open - 1);
}

}  // namespace

Slot slot_of(std::string_view key) {
  const Checksum whole = checksum_of(key);
  if (!whole.has_brace) return whole.slot;
  const std::string_view tag = hash_tag_of(key);
  return tag.empty() ? whole.slot : checksum_of(tag).slot;
}

std::optional<Slot> slot_of_pattern(std::string_view pattern) {
  const std::string_view literal = pattern.substr(0, pattern.find_first_of("*?[\\"));
  if (literal.size() < pattern.size() && hash_tag_of(literal).empty()) return std::nullopt;
  return slot_of(literal);
}

std::optional<Slot> parse_slot(std::string_view text) {
  const auto number = static_cast<std::uint64_t>(parse_integer(text).value_or(-1));
  return number < slot_count ? std::optional(static_cast<Slot>(number)) : std::nullopt;
}

std::size_t SlotSet::size() const {
  std::size_t count = 0;
  for (const std::uint64_t word : words_) count += static_cast<std::size_t>(std::popcount(word));
  return count;
}

std::size_t SlotSet::next(std::size_t from) const {
  for (; from < slot_count; from = (from / 64 + 1) * 64) {
    if (const std::uint64_t rest = words_[from / 64] >> (from % 64))
      return from + static_cast<std::size_t>(std::countr_zero(rest));
  }
  return slot_count;
}

std::vector<SlotRange> SlotSet::ranges() const {
  std::vector<SlotRange> ranges;
  for (const Slot slot : *this) {
    if (ranges.empty() || ranges.back().last + 1 != slot) ranges.push_back({slot, slot});
    ranges.back().last = slot;
  }
  return ranges;
}

std::string SlotSet::text() const {
  std::string text;
  for (const auto [first, last] : ranges())
    text += (text.empty() ? "" : " ") + std::to_string(first) + '-' + std::to_string(last);
  return text;
}

void SlotSet::insert(SlotRange range) {
  for (Slot slot = range.first; slot <= range.last; ++slot) insert(slot);
}

template <class Operation>
SlotSet SlotSet::combined(const SlotSet& other, Operation operation) const {
  SlotSet result;
  std::transform(words_.begin(), words_.end(), other.words_.begin(), result.words_.begin(), operation);
  return result;
}

SlotSet SlotSet::operator|(const SlotSet& other) const { return combined(other, std::bit_or<>()); }
SlotSet SlotSet::operator&(const SlotSet& other) const { return combined(other, std::bit_and<>()); }
SlotSet SlotSet::operator^(const SlotSet& other) const { return combined(other, std::bit_xor<>()); }
SlotSet SlotSet::operator-(const SlotSet& other) const { return *this ^ (*this & other); }

}  // namespace aerie
