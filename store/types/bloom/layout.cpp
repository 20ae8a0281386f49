#include "store/types/bloom/layout.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "store/containers/packed_header.h"
#include "store/keyspace/flat_arrays.h"

namespace aerie::store {
namespace {

// Rounded as Redis has them, since the sizes follow from them.
constexpr double ln_2 = 0.693147180559945;  // NOLINT(modernize-use-std-numbers)
constexpr double ln_2_squared = 0.480453013918201;

constexpr double max_error = 0.25;
// The smallest double asks for 1,075.
constexpr std::uint64_t max_hashes = 1100;

// Sizes are not rounded to a power of two, and hashes have 64 bits.
constexpr std::uint32_t usual_options = 5;
constexpr std::uint32_t no_scaling_option = 8;

}  // namespace

std::optional<BloomLayer> BloomLayer::sized_for(std::uint64_t capacity, double error) {
  if (error <= 0) return std::nullopt;
  const double bits_per_item = -std::log(error) / ln_2_squared;
  const double bits = std::max(1.0, static_cast<double>(capacity) * bits_per_item);
  if (bits > 8.0 * FlatArrays::max_size) return std::nullopt;
  const BloomLayer layer{.capacity = capacity,
                         .bits = (static_cast<std::uint64_t>(bits) + 63) / 64 * 64,
                         .error = error,
                         .bits_per_item = bits_per_item,
                         .hashes = static_cast<std::uint64_t>(std::ceil(ln_2 * bits_per_item))};
  return layer.is_valid() ? std::optional(layer) : std::nullopt;
}

bool BloomLayer::is_valid() const {
  return capacity > 0 && bits > 0 && bits % 8 == 0 && bytes() <= FlatArrays::max_size && error > 0 &&
         error < 1 && bits_per_item > 0 && std::isfinite(bits_per_item) && hashes > 0 && hashes <= max_hashes;
}

std::optional<BloomGrowth> BloomGrowth::from_saved(std::uint64_t options, std::uint64_t expansion) {
  const bool scales = options == usual_options;
  if (!scales && options != (usual_options | no_scaling_option)) return std::nullopt;
  if (!std::in_range<std::uint32_t>(expansion) || (scales && expansion == 0)) return std::nullopt;
  return BloomGrowth{static_cast<std::uint32_t>(expansion), scales};
}

std::uint32_t BloomGrowth::saved_options() const { return usual_options | (scales ? 0 : no_scaling_option); }

std::optional<BloomLayout> BloomLayout::for_items(std::uint64_t capacity, double error, BloomGrowth growth) {
  // Each layer has half the error of the one before, so that all together stay within what was asked for.
  const auto first = BloomLayer::sized_for(capacity, std::min(error, max_error) / (growth.scales ? 2 : 1));
  if (!first) return std::nullopt;
  return BloomLayout{growth, {*first}};
}

std::optional<BloomLayout> BloomLayout::from_header(std::string_view header) {
  std::uint64_t items = 0;
  std::uint32_t count = 0;
  std::uint32_t options = 0;
  std::uint32_t expansion = 0;
  if (!take_packed(header, items, count, options, expansion)) return std::nullopt;
  const auto growth = BloomGrowth::from_saved(options, expansion);
  if (!growth || count == 0 || count > FlatArrays::max_count) return std::nullopt;

  BloomLayout layout{*growth, std::vector<BloomLayer>(count)};
  for (BloomLayer& layer : layout.layers) {
    std::uint64_t bytes = 0;
    std::uint32_t hashes = 0;
    std::uint8_t power_of_two = 0;
    if (!take_packed(header, bytes, layer.bits, layer.items, layer.error, layer.bits_per_item, hashes,
                     layer.capacity, power_of_two))
      return std::nullopt;
    layer.hashes = hashes;
    if (!layer.is_valid() || bytes != layer.bytes() || power_of_two != 0) return std::nullopt;
  }
  if (!header.empty() || items != layout.items()) return std::nullopt;
  return layout;
}

std::string BloomLayout::header() const {
  std::string header;
  append_packed(header, items(), static_cast<std::uint32_t>(layers.size()), growth.saved_options(),
                growth.expansion);
  for (const BloomLayer& layer : layers) {
    append_packed(header, layer.bytes(), layer.bits, layer.items, layer.error, layer.bits_per_item,
                  static_cast<std::uint32_t>(layer.hashes), layer.capacity, std::uint8_t{0});
  }
  return header;
}

std::uint64_t BloomLayout::items() const {
  std::uint64_t sum = 0;
  for (const BloomLayer& layer : layers) sum += layer.items;
  return sum;
}

std::uint64_t BloomLayout::bytes() const {
  std::uint64_t sum = 0;
  for (const BloomLayer& layer : layers) sum += layer.bytes();
  return sum;
}

}  // namespace aerie::store
