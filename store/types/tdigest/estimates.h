#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "store/types/tdigest/t_digest.h"

namespace aerie::store {

// What a compressed t-digest says about its values. A centroid's weight lies half on either side of its mean,
// and estimates interpolate between neighbours, but one of weight 1 is a single value and so is exact.
// All give NaN if there is no centroid. After one pass over the centroids, each takes a binary search.
class Estimates {
 public:
  // The digest must not change meanwhile.
  explicit Estimates(const TDigest& digest);

  // The value that has this share of all below it, from 0 to 1.
  double quantile(double share) const;
  // The share of the values that are below this one, and half of those equal to it.
  double share_below(double value) const;
  // The mean of the values between two quantiles.
  double trimmed_mean(double low, double high) const;

 private:
  double middle_of(std::size_t index) const { return before_[index] + centroids_[index].weight / 2; }
  double weight_below(double value) const;

  TDigest::Summary summary_;
  std::span<const TDigest::Node> centroids_;
  // The weight to the left of each centroid, and then that of all.
  std::vector<double> before_;
};

}  // namespace aerie::store
