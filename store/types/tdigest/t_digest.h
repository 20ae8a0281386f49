#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "store/containers/probabilistic_type.h"
#include "store/memory/block.h"

// Dunning's merging t-digest is one array of nodes, each a mean and a weight:
//
//   | centroids, by their means | unmerged nodes, as they came |
//
// Compressing sorts all nodes, and joins neighbours as far as the accuracy at their quantile allows. It
// happens when the array is full, and before an estimate. estimates.h makes those, and rdb.cpp saves and
// loads.
//
// When it happens decides later answers, so two copies stay equal only if they compress at the same points.
namespace aerie::store {

class TDigest final : public ProbabilisticObject<TDigest, Type::tdigest> {
 public:
  static constexpr std::string_view type_name = "TDIS-TYPE";
  static constexpr std::int64_t max_compression = 100'000;
  // Weights are whole numbers, which a double holds exactly up to here.
  static constexpr double max_weight = 0x1p53 - 1;

  struct Node {
    double mean;
    double weight;
  };
  struct Summary {
    double weight() const { return merged_weight + unmerged_weight; }

    std::int64_t compression = 0;
    double min = std::numeric_limits<double>::max();
    double max = std::numeric_limits<double>::lowest();
    std::size_t centroids = 0;
    double merged_weight = 0;
    double unmerged_weight = 0;
    std::uint64_t compressions = 0;
  };

  static constexpr std::size_t capacity_for(std::int64_t compression) {
    return 6 * static_cast<std::size_t>(compression) + 10;
  }
  // In the order of compression, where equal means stay as they are.
  static void sort(std::span<Node> nodes);

  // Also empties it.
  void init(std::int64_t compression);
  // For a reader.
  void assign(const Summary& summary, Block<Node> nodes);

  // Makes sure that so many calls of add() will not throw.
  void reserve(std::size_t additions);
  // The mean is finite, and the total stays within max_weight.
  void add(Node node);
  // Adds the nodes of another, which has been compressed.
  void add_all(const TDigest& other);
  // As in Redis, a lone value is never merged.
  bool needs_compression() const { return count_ > summary_.centroids && summary_.weight() > 1; }
  void compress();
  TDigest compressed() const;

  const Summary& summary() const { return summary_; }
  std::size_t capacity() const { return capacity_for(summary_.compression); }
  std::span<const Node> nodes() const { return {nodes_.data(), count_}; }
  std::span<const Node> centroids() const { return nodes().first(summary_.centroids); }

  void add_to_digest(Digest& digest) const;
  std::size_t memory() const override { return heap::rounded(sizeof *this) + nodes_.memory(); }
  bool dispose_some() override { return false; }

 private:
  std::uint64_t relocate_some(std::uint64_t cursor) override;

  Summary summary_;
  // It grows as needed, so a digest of few values is small.
  Block<Node> nodes_;
  std::size_t count_ = 0;
};

}  // namespace aerie::store
