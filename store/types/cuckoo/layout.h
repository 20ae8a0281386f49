#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// All of a cuckoo filter but its slots. SCANDUMP and LOADCHUNK pass it as a packed header:
//
//   | items (8) | buckets (8) | deletes (8) | layers (8) | bucket size (2) | iterations (2) | expansion (2) |
namespace aerie::store {

struct CuckooLayout {
  static constexpr std::int64_t max_capacity = 1 << 30;
  static constexpr std::int64_t max_bucket_size = 255;
  static constexpr std::int64_t max_max_iterations = 65535;
  static constexpr std::int64_t max_expansion = 32768;

  // That of a new filter. The arguments are within the limits above.
  static CuckooLayout for_items(std::uint64_t capacity, std::uint64_t bucket_size,
                                std::uint64_t max_iterations, std::uint64_t expansion);
  // It may not be valid. Nothing if the header has the wrong length.
  static std::optional<CuckooLayout> from_header(std::string_view header);

  std::string header() const;
  bool is_valid() const;
  // The number of slots in a layer, which is also its bytes. Nothing if there can be no such layer.
  std::optional<std::uint64_t> slots_of(std::uint64_t layer) const;
  // Of all layers, if it is valid.
  std::uint64_t bytes() const;

  std::uint64_t layers = 0;
  // In the first layer. A power of two.
  std::uint64_t buckets = 0;
  std::uint64_t items = 0;
  // Since the last compaction.
  std::uint64_t deletes = 0;
  std::uint64_t bucket_size = 0;
  std::uint64_t max_iterations = 0;
  // How many times the last layer's buckets the next one has. A power of two, or 0 if it does not grow.
  std::uint64_t expansion = 0;
};

}  // namespace aerie::store
