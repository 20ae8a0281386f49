#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/murmur.h"
#include "store/containers/probabilistic_type.h"
#include "store/keyspace/flat_arrays.h"
#include "store/types/bloom/layout.h"

// A scalable Bloom filter is a stack of layers, each an array of bits. An item sets some bits of the newest
// layer, and is reported if any layer has all of its bits. When the newest holds its capacity, a bigger and
// stricter one is added. layout.h has the layers' sizes, and rdb.cpp saves and loads them.
//
// Sizes and the places of bits are Redis's, so a filter gives the same answers in both.
namespace aerie::store {

// An item's i-th bit is (start + i * step) mod the layer's bits, where the sum wraps at 64 bits.
struct BloomHash {
  explicit BloomHash(std::string_view item)
      : start(murmur_hash_64(item, 0xc6a4a7935bd1e995)), step(murmur_hash_64(item, start)) {}

  std::uint64_t start;
  std::uint64_t step;
};

class BloomFilter final : public ProbabilisticObject<BloomFilter, Type::bloom> {
 public:
  using Hash = BloomHash;
  static constexpr std::string_view type_name = "MBbloom--";

  enum class Added : std::uint8_t {
    yes,
    was_there,
    full,       // It does not scale.
    too_big,    // The next layer would pass a limit.
    no_memory,  // The next layer would pass the caller's budget, or the heap has refused it.
  };

  // With no bit set.
  void init(const BloomLayout& layout);
  // For a reader, which adds each layer's array itself and then describes it.
  void set_growth(BloomGrowth growth) { growth_ = growth; }
  void describe_last_layer(const BloomLayer& layer);

  bool contains(BloomHash hash) const;
  // Only `yes` changes anything.
  Added add(BloomHash hash, std::size_t budget);
  // The tables of the layers, and then an item's bits.
  void prefetch_tables() const;
  void prefetch(BloomHash hash) const;

  BloomLayout layout() const;
  std::uint64_t items() const;
  const FlatArrays& arrays() const { return arrays_; }
  FlatArrays& arrays() { return arrays_; }

  void add_to_digest(Digest& digest) const;
  std::size_t memory() const override;
  bool dispose_some() override { return arrays_.dispose_some(); }

 private:
  struct Layer : BloomLayer {
    // sum mod bits, without a division.
    std::uint64_t bit_at(std::uint64_t sum) const {
      const std::uint64_t rest = sum - static_cast<std::uint64_t>(__uint128_t{sum} * reciprocal >> 64) * bits;
      return rest >= bits ? rest - bits : rest;
    }

    // (2^64 - 1) / bits, by which a quotient is at most 1 too small.
    std::uint64_t reciprocal;
  };

  void push_layer(const BloomLayer& layer);
  std::uint64_t relocate_some(std::uint64_t cursor) override;

  FlatArrays arrays_;
  // At least one for each array.
  Block<Layer> layers_;
  BloomGrowth growth_;
};

}  // namespace aerie::store
