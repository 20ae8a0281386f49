#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "store/containers/probabilistic_type.h"
#include "store/keyspace/flat_arrays.h"

// A count-min sketch is `depth` rows of `width` 32-bit counters, in one array. An item adds to one counter in
// each row, which a hash with that row's seed picks, and its estimate is the least of those. rdb.cpp saves
// and loads it.
namespace aerie::store {

class CountMinSketch final : public ProbabilisticObject<CountMinSketch, Type::cms> {
 public:
  static constexpr std::string_view type_name = "CMSk-TYPE";
  // Where a counter stops.
  static constexpr std::uint32_t max_count = UINT32_MAX;

  struct Shape {
    static constexpr std::uint64_t max_depth = 4096;

    // An estimate is too high by more than `error` of the total with this `probability`. Both are between 0
    // and 1.
    static Shape for_error(double error, double probability);
    bool is_valid() const;
    std::uint64_t counters() const { return width * depth; }
    std::uint64_t bytes() const { return counters() * sizeof(std::uint32_t); }
    bool operator==(const Shape&) const = default;

    std::uint64_t width = 0;
    std::uint64_t depth = 0;
  };
  struct Source {
    const CountMinSketch* sketch;
    std::int64_t weight;
  };

  void init(Shape shape);
  // For a reader, which adds the array itself.
  void set_head(Shape shape, std::uint64_t total);

  std::uint32_t estimate(std::string_view item) const;
  // Gives the new estimate.
  std::uint32_t add(std::string_view item, std::uint64_t increment);
  // Becomes the weighted sum of sketches of its own shape, of which it may be one. False, with nothing
  // changed, if a counter or the total would be negative or overflow.
  bool assign_sum(std::span<const Source> sources);

  Shape shape() const { return shape_; }
  // Of all increments. It wraps.
  std::uint64_t total() const { return total_; }
  const FlatArrays& arrays() const { return arrays_; }
  FlatArrays& arrays() { return arrays_; }

  void add_to_digest(Digest& digest) const;
  std::size_t memory() const override { return heap::rounded(sizeof *this) + arrays_.memory(); }
  bool dispose_some() override { return arrays_.dispose_some(); }

 private:
  std::size_t index_of(std::string_view item, std::uint32_t row) const;
  std::uint32_t counter(std::size_t index) const;
  std::uint64_t relocate_some(std::uint64_t cursor) override { return arrays_.relocate_some(cursor); }

  FlatArrays arrays_;
  Shape shape_;
  std::uint64_t total_ = 0;
};

}  // namespace aerie::store
