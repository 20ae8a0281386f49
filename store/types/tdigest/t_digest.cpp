#include "store/types/tdigest/t_digest.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace aerie::store {
namespace {

using Node = TDigest::Node;

// No digest is left with this many by compression, which even at the lowest setting and the greatest weight
// leaves about 30. So there is always room for one more.
constexpr std::size_t min_room = 64;

Node joined(Node left, Node right) {
  if (right.weight == 0) return left;
  const double weight = left.weight + right.weight;
  const double mean = left.mean + (right.mean - left.mean) * right.weight / weight;
  if (std::isfinite(mean)) return {mean, weight};
  // The difference has overflowed.
  const double share = right.weight / weight;
  return {std::clamp(left.mean * (1 - share) + right.mean * share, left.mean, right.mean), weight};
}

}  // namespace

void TDigest::sort(std::span<Node> nodes) { std::ranges::stable_sort(nodes, {}, &Node::mean); }

void TDigest::init(std::int64_t compression) { assign({.compression = compression}, {}); }

void TDigest::assign(const Summary& summary, Block<Node> nodes) {
  summary_ = summary;
  count_ = nodes.size();
  nodes_ = std::move(nodes);
}

void TDigest::reserve(std::size_t additions) {
  const std::size_t most = std::max({capacity(), count_ + 1, min_room});
  const std::size_t wanted = std::min(count_ + additions, most);
  if (wanted > nodes_.size()) nodes_.resize(wanted);
}

void TDigest::add(Node node) {
  if (count_ + 1 >= capacity()) compress();
  reserve(1);
  nodes_[count_++] = node;
  summary_.unmerged_weight += node.weight;
  summary_.min = std::min(summary_.min, node.mean);
  summary_.max = std::max(summary_.max, node.mean);
}

void TDigest::add_all(const TDigest& other) {
  compress();
  reserve(other.count_);
  for (const Node& node : other.nodes()) {
    if (node.weight > 0) add(node);
  }
}

void TDigest::compress() {
  if (!needs_compression()) return;
  sort({nodes_.data(), count_});
  const double total = summary_.weight();
  const double scale =
      static_cast<double>(summary_.compression) / (2 * std::numbers::pi * total * std::log(total));
  // What a centroid's weight times `scale` may be, at an end of it that has this much weight to its left.
  const auto limit_at = [total](double left) { return left / total * (1 - left / total); };
  std::size_t last = 0;
  double before_last = 0;
  for (std::size_t next = 1; next < count_; ++next) {
    const double joint = nodes_[last].weight + nodes_[next].weight;
    if (joint * scale <= std::min(limit_at(before_last), limit_at(before_last + joint))) {
      nodes_[last] = joined(nodes_[last], nodes_[next]);
    } else {
      before_last += nodes_[last].weight;
      nodes_[++last] = nodes_[next];
    }
  }
  count_ = summary_.centroids = last + 1;
  summary_.merged_weight = total;
  summary_.unmerged_weight = 0;
  ++summary_.compressions;
}

TDigest TDigest::compressed() const {
  TDigest copy(*this);
  copy.compress();
  return copy;
}

// Of the compressed form, so that a restored payload has the digest of its original.
void TDigest::add_to_digest(Digest& digest) const {
  const TDigest copy = compressed();
  digest.then(static_cast<std::uint64_t>(summary_.compression));
  for (const double number : {summary_.min, summary_.max, summary_.weight()})
    digest.then(std::bit_cast<std::uint64_t>(number));
  digest.then({reinterpret_cast<const char*>(copy.nodes().data()), copy.nodes().size_bytes()});
}

std::uint64_t TDigest::relocate_some(std::uint64_t /*cursor*/) {
  nodes_.relocate();
  return 0;
}

}  // namespace aerie::store
