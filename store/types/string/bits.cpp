#include "store/types/string/bits.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <string>

#include "base/bytes.h"

namespace aerie::store {
namespace {

using Word = std::uint64_t;
// Every processor that Aerie runs on has vectors this wide.
using Vector [[gnu::vector_size(16)]] = Word;

[[gnu::always_inline]] inline std::size_t count_by_words(std::string_view bytes) {
  std::size_t count = 0;
  std::size_t at = 0;
#pragma GCC unroll 4
  for (; at + sizeof(Word) <= bytes.size(); at += sizeof(Word))
    count += __builtin_popcountll(load<Word>(&bytes[at]));
  for (; at < bytes.size(); ++at) count += __builtin_popcount(static_cast<std::uint8_t>(bytes[at]));
  return count;
}

#ifdef __x86_64__
[[gnu::target("popcnt")]] std::size_t count_with_popcnt(std::string_view bytes) {
  return count_by_words(bytes);
}
#endif

std::size_t count_in_bytes(std::string_view bytes) {
#ifdef __x86_64__
  // The first x86-64 processors lack the instruction, as do the default ones of some virtual machines.
  if (__builtin_cpu_supports("popcnt")) return count_with_popcnt(bytes);
#endif
  return count_by_words(bytes);
}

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

// Over the length that they have in common.
template <class Operation>
void apply(std::span<char> result, std::string_view source, Operation operation) {
  const std::size_t size = std::min(result.size(), source.size());
  std::size_t at = 0;
  for (; at + sizeof(Vector) <= size; at += sizeof(Vector)) {
    put<Vector>(&result[at], operation(load<Vector>(&result[at]), load<Vector>(&source[at])));
  }
  for (; at < size; ++at) result[at] = static_cast<char>(operation(result[at], source[at]));
}

template <class Operation>
void apply_all(std::span<char> result, std::span<const std::string_view> sources, Operation operation) {
  for (const std::string_view source : sources) apply(result, source, operation);
}

constexpr auto without = [](auto kept, auto removed) { return kept & ~removed; };

void intersect(std::span<const std::string_view> sources, std::span<char> result) {
  const std::size_t shortest = std::ranges::min(sources, {}, &std::string_view::size).size();
  copy_bytes(result.data(), sources[0].substr(0, shortest));
  apply_all(result.first(shortest), sources.subspan(1), std::bit_and());
}

void keep_single_bits(std::span<const std::string_view> sources, std::span<char> result) {
  std::string repeated(result.size(), '\0');
  for (const std::string_view source : sources) {
    for (std::size_t at = 0; at < source.size(); at += sizeof(Word)) {
      const auto add = [&]<class Bits>(Bits, std::size_t place) {
        const auto seen = load<Bits>(&result[place]);
        const auto bits = load<Bits>(&source[place]);
        put<Bits>(&repeated[place], load<Bits>(&repeated[place]) | (seen & bits));
        put<Bits>(&result[place], seen | bits);
      };
      if (at + sizeof(Word) <= source.size()) {
        add(Word{}, at);
      } else {
        for (std::size_t place = at; place < source.size(); ++place) add(std::uint8_t{}, place);
      }
    }
  }
  apply(result, repeated, without);
}

}  // namespace

std::size_t count_bits(std::string_view bytes, std::size_t begin, std::size_t end) {
  if (begin >= end) return 0;
  const std::string_view whole = bytes.substr(begin / 8, (end + 7) / 8 - begin / 8);
  const unsigned before = static_cast<std::uint8_t>(whole.front()) >> (8 - begin % 8);
  const unsigned after = static_cast<std::uint8_t>(whole.back()) & (0x7fU >> (end - 1) % 8);
  return count_in_bytes(whole) - static_cast<std::size_t>(std::popcount(before) + std::popcount(after));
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

void combine_bits(BitOperation operation, std::span<const std::string_view> sources, std::span<char> result) {
  const std::string_view first = sources.front();
  const auto others = sources.subspan(1);
  switch (operation) {
    case BitOperation::all: return intersect(sources, result);
    case BitOperation::any: return apply_all(result, sources, std::bit_or());
    case BitOperation::odd: return apply_all(result, sources, std::bit_xor());
    case BitOperation::none: return apply(result, first, [](auto, auto bits) { return ~bits; });
    case BitOperation::exactly_one: return keep_single_bits(sources, result);
    case BitOperation::first_only:
      copy_bytes(result.data(), first);
      return apply_all(result, others, without);
    case BitOperation::others_only:
      apply_all(result, others, std::bit_or());
      return apply(result, first, without);
    case BitOperation::first_and_another:
      apply_all(result.first(first.size()), others, std::bit_or());
      return apply(result, first, std::bit_and());
  }
}

}  // namespace aerie::store
