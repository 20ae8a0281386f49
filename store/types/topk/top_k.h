#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "store/containers/probabilistic_type.h"
#include "store/keyspace/flat_arrays.h"

// Top-k, by the HeavyKeeper algorithm, has two arrays:
//
//   counters  `depth` rows of `width`. An item has one in each row, which counts it if it has the item's
//             fingerprint. Any other is worn down, by a chance that falls as its count rises.
//   leaders   a min-heap of the k items with the highest counts, which points to their bytes.
//
// The chance is drawn from the number of additions so far, which is saved with the value, so that a replica
// makes the same draws. rdb.cpp saves and loads it.
namespace aerie::store {

class TopK final : public ProbabilisticObject<TopK, Type::topk> {
 public:
  static constexpr std::string_view type_name = "TopK-TYPE";
  static constexpr std::int64_t max_increment = 100'000;
  static constexpr std::size_t counter_array = 0;
  static constexpr std::size_t leader_array = 1;

  struct Counter {
    std::uint32_t fingerprint;
    std::uint32_t count;
  };
  // As it is saved, but for `bytes` and `generation`.
  struct Leader {
    // An empty item has a fingerprint other than 0.
    bool is_taken() const { return fingerprint != 0 || size != 0; }
    std::string_view item() const { return {bytes, size}; }

    std::uint32_t fingerprint;
    std::uint32_t size;
    // Null if `size` is 0.
    char* bytes;
    std::uint32_t count;
    // See FlatArrays::release_block().
    std::uint32_t generation;
  };
  struct Shape {
    static constexpr std::uint64_t max_k = 1'000'000;
    static constexpr std::uint64_t max_depth = 1024;

    bool is_valid() const;
    std::uint64_t counter_bytes() const { return width * depth * sizeof(Counter); }
    std::uint64_t leader_bytes() const { return k * sizeof(Leader); }

    std::uint64_t k = 0;
    std::uint64_t width = 8;
    std::uint64_t depth = 7;
    double decay = 0.9;
  };

  TopK() = default;
  TopK(const TopK& other);
  TopK(TopK&& other) noexcept;
  ~TopK() override;

  void init(const Shape& shape);
  // For a reader, which adds both arrays itself, and then gives each leader its item, in order.
  void set_head(const Shape& shape, std::uint32_t additions);
  void give_next_item(std::string_view item);
  bool has_all_items() const { return leaders_with_items_ == shape_.k; }

  // Gives the item that has left the top k for it, if any.
  std::optional<std::string> add(std::string_view item, std::uint32_t increment);
  bool is_leader(std::string_view item) const;
  std::uint32_t estimate(std::string_view item) const;
  // Those with a count, the highest first. They last until the next change.
  std::vector<Leader> ranking() const;

  const Shape& shape() const { return shape_; }
  // It wraps.
  std::uint32_t additions() const { return additions_; }
  Leader leader(std::size_t index) const {
    return load<Leader>(arrays_[leader_array].data() + index * sizeof(Leader));
  }
  const FlatArrays& arrays() const { return arrays_; }
  FlatArrays& arrays() { return arrays_; }

  void add_to_digest(Digest& digest) const;
  std::size_t memory() const override {
    return heap::rounded(sizeof *this) + arrays_.memory() + item_memory_;
  }
  bool dispose_some() override;

 private:
  std::size_t offset_of(std::string_view item, std::uint32_t row) const;
  Counter counter_at(std::size_t offset) const {
    return load<Counter>(arrays_[counter_array].data() + offset);
  }
  Counter after_adding(Counter counter, std::uint32_t fingerprint, std::uint32_t units, Random& random) const;
  std::optional<std::size_t> find_leader(std::string_view item, std::uint32_t fingerprint) const;
  void set_leader(std::size_t index, const Leader& leader);
  void sink(std::size_t index, const Leader& sinking);
  void copy_item(Leader& leader, std::string_view item);
  void release_item(const Leader& leader) noexcept;
  std::uint64_t relocate_some(std::uint64_t cursor) override;

  FlatArrays arrays_;
  Shape shape_;
  std::size_t item_memory_ = 0;
  // All k, except while it is being made or freed. The others' `bytes` must not be followed.
  std::uint32_t leaders_with_items_ = 0;
  std::uint32_t additions_ = 0;
};

}  // namespace aerie::store
