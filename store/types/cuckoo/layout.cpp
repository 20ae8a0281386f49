#include "store/types/cuckoo/layout.h"

#include <bit>

#include "store/containers/packed_header.h"
#include "store/keyspace/flat_arrays.h"

namespace aerie::store {

CuckooLayout CuckooLayout::for_items(std::uint64_t capacity, std::uint64_t bucket_size,
                                     std::uint64_t max_iterations, std::uint64_t expansion) {
  return {.layers = 1,
          .buckets = std::bit_ceil(capacity / bucket_size),
          .bucket_size = bucket_size,
          .max_iterations = max_iterations,
          .expansion = expansion == 0 ? 0 : std::bit_ceil(expansion)};
}

std::optional<CuckooLayout> CuckooLayout::from_header(std::string_view header) {
  CuckooLayout layout;
  std::uint16_t bucket_size = 0;
  std::uint16_t max_iterations = 0;
  std::uint16_t expansion = 0;
  if (!take_packed(header, layout.items, layout.buckets, layout.deletes, layout.layers, bucket_size,
                   max_iterations, expansion) ||
      !header.empty())
    return std::nullopt;
  layout.bucket_size = bucket_size;
  layout.max_iterations = max_iterations;
  layout.expansion = expansion;
  return layout;
}

std::string CuckooLayout::header() const {
  std::string header;
  append_packed(header, items, buckets, deletes, layers, static_cast<std::uint16_t>(bucket_size),
                static_cast<std::uint16_t>(max_iterations), static_cast<std::uint16_t>(expansion));
  return header;
}

bool CuckooLayout::is_valid() const {
  return layers > 0 && std::has_single_bit(buckets) && buckets <= FlatArrays::max_size && bucket_size > 0 &&
         bucket_size <= max_bucket_size && max_iterations > 0 && max_iterations <= max_max_iterations &&
         std::popcount(expansion) <= 1 && expansion <= max_expansion && slots_of(layers - 1).has_value();
}

std::optional<std::uint64_t> CuckooLayout::slots_of(std::uint64_t layer) const {
  if (layer >= FlatArrays::max_count || (layer > 0 && expansion == 0)) return std::nullopt;
  const std::uint64_t first = buckets * bucket_size;
  const std::uint64_t doublings = layer * static_cast<std::uint64_t>(std::countr_zero(expansion));
  if (doublings >= 32 || first > FlatArrays::max_size >> doublings) return std::nullopt;
  return first << doublings;
}

std::uint64_t CuckooLayout::bytes() const {
  std::uint64_t sum = 0;
  for (std::uint64_t layer = 0; layer < layers; ++layer) sum += slots_of(layer).value_or(0);
  return sum;
}

}  // namespace aerie::store
