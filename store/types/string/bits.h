#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

// A string as an array of bits. Bit 0 is the highest of the first byte.
namespace aerie::store {

// The bits from `begin` up to `end`, which must lie within the string.
std::size_t count_bits(std::string_view bytes, std::size_t begin, std::size_t end);
std::optional<std::size_t> find_bit(std::string_view bytes, bool wanted, std::size_t begin, std::size_t end);

// 1 to 64 bits at any offset, as a number whose highest bit comes first. Reading finds zeros past the end.
// Writing must stay within the string, and takes the number's lowest bits.
std::uint64_t read_bits(std::string_view bytes, std::size_t offset, unsigned width);
void write_bits(std::span<char> bytes, std::size_t offset, unsigned width, std::uint64_t number);

// A bit of the result is set if it is set in...
enum class BitOperation : std::uint8_t {
  all,
  any,
  odd,
  none,  // Takes one source.
  exactly_one,
  first_only,
  others_only,
  first_and_another,
};

// at(index) gives one of `count`. What it gives for 0 must last until that is asked for again, and any other
// until two more have been.
struct BitSources {
  std::size_t count;
  std::function<std::string_view(std::size_t)> at;
};

// `result` must be as long as the longest source. Shorter sources count as padded with zeros.
void combine_bits(BitOperation operation, const BitSources& sources, std::span<char> result);

}  // namespace aerie::store
