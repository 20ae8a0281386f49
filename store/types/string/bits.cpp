#include "store/types/string/bits.h"

#include <algorithm>
#include <bit>
#include <string>

#include "base/bytes.h"
#include "store/types/string/kernels.h"

namespace aerie::store {
namespace {

using Word = std::uint64_t;
using kernels::Logic;

// The bytes that a run of bits lies in.
struct Window {
  Window(std::size_t offset, unsigned width)
      : first(offset / 8),
        end((offset + width + 7) / 8),
        bits_after(8 * end - offset - width),
        mask(~Word{0} >> (64 - width)) {}

  __uint128_t read(std::string_view bytes) const {
    __uint128_t bits = 0;
    for (std::size_t at = first; at < end; ++at) {
      bits = bits << 8 | (at < bytes.size() ? static_cast<std::uint8_t>(bytes[at]) : 0U);
    }
    return bits;
  }

  std::size_t first;
  std::size_t end;
  std::size_t bits_after;
  Word mask;
};

// Writes `first` and `second`, combined, to the start of `out`, where either may lie already. Like them, what
// it gives counts as padded with zeros.
std::string_view combine(Logic logic, std::string_view first, std::string_view second, std::span<char> out) {
  const std::size_t common = std::min(first.size(), second.size());
  kernels::combine(logic, first.data(), second.data(), out.first(common));
  std::string_view rest;
  if (logic != Logic::both) rest = first.substr(common);
  if (rest.empty() && (logic == Logic::either || logic == Logic::differ)) rest = second.substr(common);
  if (rest.data() != out.data() + common) copy_bytes(out.data() + common, rest);
  return {out.data(), common + rest.size()};
}

std::string_view combine_from(std::size_t first, Logic logic, const BitSources& sources,
                              std::span<char> out) {
  std::string_view so_far = first < sources.count ? sources.at(first) : "";
  for (std::size_t index = first + 1; index < sources.count; ++index)
    so_far = combine(logic, so_far, sources.at(index), out);
  return so_far;
}

std::string_view keep_single_bits(const BitSources& sources, std::span<char> out) {
  std::string overlap_room(out.size(), '\0');
  std::string repeated_room(out.size(), '\0');
  std::string_view seen = sources.at(0);
  std::string_view repeated;
  for (std::size_t index = 1; index < sources.count; ++index) {
    const std::string_view source = sources.at(index);
    repeated =
        combine(Logic::either, repeated, combine(Logic::both, seen, source, overlap_room), repeated_room);
    seen = combine(Logic::either, seen, source, out);
  }
  return combine(Logic::first_only, seen, repeated, out);
}

std::string_view operate(BitOperation operation, const BitSources& sources, std::span<char> out) {
  const auto first = [&] { return sources.at(0); };
  const auto any_other = [&] { return combine_from(1, Logic::either, sources, out); };
  switch (operation) {
    case BitOperation::all: return combine_from(0, Logic::both, sources, out);
    case BitOperation::any: return combine_from(0, Logic::either, sources, out);
    case BitOperation::odd: return combine_from(0, Logic::differ, sources, out);
    case BitOperation::none: {
      const std::string_view only = first();
      return combine(Logic::not_first, only, only, out);
    }
    case BitOperation::exactly_one: return keep_single_bits(sources, out);
    case BitOperation::first_only: return combine_from(0, Logic::first_only, sources, out);
    case BitOperation::others_only: return combine(Logic::first_only, any_other(), first(), out);
    case BitOperation::first_and_another: break;
  }
  return combine(Logic::both, any_other(), first(), out);
}

}  // namespace

std::size_t count_bits(std::string_view bytes, std::size_t begin, std::size_t end) {
  if (begin >= end) return 0;
  const std::string_view whole = bytes.substr(begin / 8, (end + 7) / 8 - begin / 8);
  const unsigned before = static_cast<std::uint8_t>(whole.front()) >> (8 - begin % 8);
  const unsigned after = static_cast<std::uint8_t>(whole.back()) & (0x7fU >> (end - 1) % 8);
  return kernels::count_ones(whole) - static_cast<std::size_t>(std::popcount(before) + std::popcount(after));
}

std::optional<std::size_t> find_bit(std::string_view bytes, bool wanted, std::size_t begin, std::size_t end) {
  constexpr std::size_t word_bits = 64;
  const Word unwanted = wanted ? 0 : ~Word{0};
  for (std::size_t at = begin; at < end;) {
    if (const Word matches = read_bits(bytes, at, word_bits) ^ unwanted) {
      at += static_cast<std::size_t>(std::countl_zero(matches));
      return at < end ? std::optional(at) : std::nullopt;
    }
    at = (at + word_bits) / 8 * 8;
    while (at + word_bits <= end && load<Word>(&bytes[at / 8]) == unwanted) at += word_bits;
  }
  return std::nullopt;
}

std::uint64_t read_bits(std::string_view bytes, std::size_t offset, unsigned width) {
  const Window window(offset, width);
  return static_cast<Word>(window.read(bytes) >> window.bits_after) & window.mask;
}

void write_bits(std::span<char> bytes, std::size_t offset, unsigned width, std::uint64_t number) {
  const Window window(offset, width);
  __uint128_t bits = window.read({bytes.data(), bytes.size()});
  bits &= ~(__uint128_t{window.mask} << window.bits_after);
  bits |= __uint128_t{number & window.mask} << window.bits_after;
  for (std::size_t at = window.end; at > window.first; bits >>= 8) bytes[--at] = static_cast<char>(bits);
}

void combine_bits(BitOperation operation, const BitSources& sources, std::span<char> result) {
  const std::string_view start = operate(operation, sources, result);
  if (start.data() != result.data()) copy_bytes(result.data(), start);
  std::ranges::fill(result.subspan(start.size()), '\0');
}

}  // namespace aerie::store
