#include "store/types/tdigest/estimates.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace aerie::store {
namespace {

using Node = TDigest::Node;

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

// The part of a centroid's weight, on one side of its mean, that is known to lie at the mean itself.
double exact_part(const Node& centroid) { return centroid.weight == 1 ? 0.5 : 0; }

// The value at a point that is these distances from `low` and from `high`.
double between(double low, double from_low, double high, double from_high) {
  const double distance = from_low + from_high;
  double value = (low * from_high + high * from_low) / distance;
  if (!std::isfinite(value)) value = low * (from_high / distance) + high * (from_low / distance);
  return std::max(low, std::min(value, high));
}

// How far `value` is on the way from `low` to `high`. Halves cannot overflow.
double part_of_way(double low, double value, double high) {
  if (std::isfinite(high - low)) return (value - low) / (high - low);
  return (value / 2 - low / 2) / (high / 2 - low / 2);
}

// The first index below `count` that is past, or else `count`. Unlike a standard search, it asks nothing of
// the order, which rounding or a payload may have upset.
template <class IsPast>
std::size_t first_past(std::size_t count, IsPast is_past) {
  std::size_t first = 0;
  while (first < count) {
    const std::size_t middle = first + (count - first) / 2;
    if (is_past(middle)) {
      count = middle;
    } else {
      first = middle + 1;
    }
  }
  return first;
}

}  // namespace

Estimates::Estimates(const TDigest& digest) : summary_(digest.summary()), centroids_(digest.centroids()) {
  before_.reserve(centroids_.size() + 1);
  before_.push_back(0);
  for (const Node& centroid : centroids_) before_.push_back(before_.back() + centroid.weight);
}

double Estimates::quantile(double share) const {
  if (centroids_.empty()) return unknown;
  if (centroids_.size() == 1) return centroids_[0].mean;
  const double total = summary_.merged_weight;
  const double rank = share * total;
  if (rank > total - 1) return summary_.max;

  const std::size_t next =
      first_past(centroids_.size(), [&](std::size_t at) { return middle_of(at) > rank; });
  // Beyond the outer centroids, the least and the greatest are one value each.
  if (next == 0) {
    return rank < 1 ? summary_.min : between(summary_.min, rank - 1, centroids_[0].mean, middle_of(0) - rank);
  }
  const Node& left = centroids_[next - 1];
  const double from_left = rank - middle_of(next - 1);
  if (next == centroids_.size())
    return rank == total - 1 ? summary_.max : between(left.mean, from_left, summary_.max, total - 1 - rank);

  const Node& right = centroids_[next];
  const double from_right = middle_of(next) - rank;
  if (from_left < exact_part(left)) return left.mean;
  if (from_right <= exact_part(right)) return right.mean;
  return between(left.mean, from_left - exact_part(left), right.mean, from_right - exact_part(right));
}

double Estimates::share_below(double value) const {
  if (centroids_.empty()) return unknown;
  if (value < summary_.min) return 0;
  if (value > summary_.max) return 1;
  if (centroids_.size() == 1)
    return summary_.min == summary_.max ? 0.5 : part_of_way(summary_.min, value, summary_.max);
  return weight_below(value) / summary_.merged_weight;
}

double Estimates::weight_below(double value) const {
  const double total = summary_.merged_weight;
  const Node& first = centroids_.front();
  const Node& last = centroids_.back();
  if (value < first.mean) {
    if (value == summary_.min) return 0.5;
    return 1 + part_of_way(summary_.min, value, first.mean) * (first.weight / 2 - 1);
  }
  if (value > last.mean) {
    if (value == summary_.max) return total - 0.5;
    return total - 1 - (1 - part_of_way(last.mean, value, summary_.max)) * (last.weight / 2 - 1);
  }

  const std::size_t count = centroids_.size();
  const std::size_t next = first_past(count, [&](std::size_t at) { return centroids_[at].mean >= value; });
  const std::size_t past = first_past(count, [&](std::size_t at) { return centroids_[at].mean > value; });
  if (next == count - 1 && past == count) return total - 0.5;
  if (next != past || next == 0 || next == count) return (before_[next] + before_[past]) / 2;

  const Node& left = centroids_[next - 1];
  const Node& right = centroids_[next];
  const double spread = (left.weight + right.weight) / 2 - exact_part(left) - exact_part(right);
  return middle_of(next - 1) + exact_part(left) + spread * part_of_way(left.mean, value, right.mean);
}

double Estimates::trimmed_mean(double low, double high) const {
  if (centroids_.empty()) return unknown;
  const double from = std::floor(summary_.merged_weight * low);
  const double to = std::ceil(summary_.merged_weight * high);
  const auto weight_inside = [&](std::size_t index) {
    return std::max(0.0, std::min(before_[index + 1], to) - std::max(before_[index], from));
  };
  const auto sum_over = [&](double divisor) {
    double sum = 0;
    for (std::size_t index = 0; index < centroids_.size(); ++index)
      sum += centroids_[index].mean * (weight_inside(index) / divisor);
    return sum;
  };
  const double weight = std::min(to, before_.back()) - from;
  if (weight <= 0) return unknown;
  const double sum = sum_over(1);
  return std::isfinite(sum) ? sum / weight : sum_over(weight);
}

}  // namespace aerie::store
