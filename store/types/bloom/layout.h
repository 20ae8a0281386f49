#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// All of a Bloom filter but its bits. SCANDUMP and LOADCHUNK pass it as a packed header:
//
//   | items (8) | layers (4) | options (4) | expansion (4) | layer | layer | ...
//
//   layer: | bytes (8) | bits (8) | items (8) | error (8) | bits per item (8) | hashes (4) | capacity (8) | 0
//   |
namespace aerie::store {

struct BloomLayer {
  // Nothing if it would pass the size of an array, or the error is too small for a double.
  static std::optional<BloomLayer> sized_for(std::uint64_t capacity, double error);

  std::uint64_t bytes() const { return bits / 8; }
  bool is_valid() const;

  std::uint64_t capacity = 0;
  std::uint64_t items = 0;
  std::uint64_t bits = 0;
  double error = 0;
  double bits_per_item = 0;
  std::uint64_t hashes = 0;
};

struct BloomGrowth {
  // Nothing for the options of a filter that hashes or rounds in the way of RedisBloom 1.
  static std::optional<BloomGrowth> from_saved(std::uint64_t options, std::uint64_t expansion);
  std::uint32_t saved_options() const;

  // How many times the last layer's capacity the next one has. A filter that does not scale has one too.
  std::uint32_t expansion = 0;
  bool scales = false;
};

struct BloomLayout {
  static constexpr std::int64_t max_capacity = 1 << 30;
  static constexpr std::int64_t max_expansion = 32768;

  // That of a new filter. Nothing if it would be too big.
  static std::optional<BloomLayout> for_items(std::uint64_t capacity, double error, BloomGrowth growth);
  static std::optional<BloomLayout> from_header(std::string_view header);

  std::string header() const;
  std::uint64_t items() const;
  std::uint64_t bytes() const;

  BloomGrowth growth;
  std::vector<BloomLayer> layers;
};

}  // namespace aerie::store
