#include "store/types/vset/wiring.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cstdint>
#include <functional>
#include <numeric>

#include "store/table/table.h"

namespace aerie::store::vset {
namespace {

// Which of some nodes are known to have a way to one another.
class Components {
 public:
  explicit Components(std::size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  bool are_joined(std::size_t a, std::size_t b) { return root_of(a) == root_of(b); }
  void join(std::size_t a, std::size_t b) { parents_[root_of(a)] = root_of(b); }

 private:
  std::size_t root_of(std::size_t index) {
    while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
    return index;
  }

  std::vector<std::size_t> parents_;
};

}  // namespace

std::size_t Wiring::level_for(std::string_view name) {
  constexpr std::uint64_t same_on_every_server = 0;
  return static_cast<std::size_t>(std::countr_zero(hash_bytes(name, same_on_every_server))) / 4;
}

Wiring::Wiring(Graph::Edit& edit, std::size_t m, std::size_t layer)
    : edit_(edit),
      graph_(edit.graph()),
      layer_(layer),
      min_degree_(std::min(m, max_effective_m) / (layer == 0 ? 1 : 2)),
      full_degree_(std::min(m, max_effective_m) * (layer == 0 ? 2 : 1)),
      max_degree_(full_degree_ + full_degree_ / 2) {}

void Wiring::link(NodeId a, NodeId b) {
  edit_.replace(a, graph_.links(a).with(layer_, b));
  edit_.replace(b, graph_.links(b).with(layer_, a));
}

void Wiring::unlink(NodeId a, NodeId b) {
  edit_.replace(a, graph_.links(a).without(layer_, b));
  edit_.replace(b, graph_.links(b).without(layer_, a));
}

void Wiring::connect(NodeId node, std::span<const Match> candidates) {
  candidates = candidates.first(std::min(candidates.size(), 32 * full_degree_));
  // First come links in different directions, which are what leads a search from one cluster to the next.
  std::vector<NodeId> chosen;
  for (const Match candidate : candidates) {
    if (chosen.size() == full_degree_) break;
    if (chosen.size() >= min_degree_ && degree(candidate.node()) >= full_degree_) continue;
    if (!lies_behind(candidate, chosen) && try_link(node, candidate)) chosen.push_back(candidate.node());
  }
  for (const Match candidate : candidates) {
    if (degree(node) >= min_degree_) break;
    if (!are_linked(node, candidate.node())) try_link(node, candidate);
  }
  if (degree(node) > 0 || candidates.empty()) return;

  // No candidate has a link to spare, so the node goes into the middle of one.
  const NodeId nearest = candidates.front().node();
  const NodeId beyond = neighbours(nearest).front();
  unlink(nearest, beyond);
  link(node, nearest);
  link(node, beyond);
}

bool Wiring::lies_behind(Match candidate, std::span<const NodeId> chosen) const {
  return std::any_of(chosen.begin(), chosen.end(), [&](NodeId nearer) {
    return graph_.distance(candidate.node(), nearer) < candidate.distance();
  });
}

bool Wiring::try_link(NodeId node, Match candidate) {
  const NodeId other = candidate.node();
  if (degree(other) >= full_degree_) {
    const bool is_needed = degree(node) < min_degree_;
    const bool has_room = drop_long_link(other, is_needed ? -1 : candidate.distance()) ||
                          (is_needed && degree(other) < max_degree_);
    if (!has_room) return false;
  }
  link(node, other);
  return true;
}

bool Wiring::drop_long_link(NodeId node, float longer_than) {
  graph_.measure(graph_.element(node), neighbours(node), matches_);
  std::sort(matches_.begin(), matches_.end(), std::greater<>());
  matches_.resize(std::min(matches_.size() / 2, full_degree_));
  for (const Match match : matches_) graph_.prefetch_links(match.node());

  // It rules out nearly all other nodes without a search.
  std::bitset<4096> may_be_neighbour;
  for (const NodeId neighbour : neighbours(node))
    may_be_neighbour[neighbour % may_be_neighbour.size()] = true;
  const auto is_neighbour = [&](NodeId other) {
    return may_be_neighbour[other % may_be_neighbour.size()] && are_linked(node, other);
  };
  for (const Match match : matches_) {
    if (match.distance() <= longer_than) break;
    const std::span<const NodeId> theirs = neighbours(match.node());
    // A neighbour that the two share is the way round.
    if (theirs.size() > min_degree_ && std::any_of(theirs.begin(), theirs.end(), is_neighbour)) {
      unlink(node, match.node());
      return true;
    }
  }
  return false;
}

void Wiring::disconnect(NodeId node) {
  const std::vector<NodeId> orphans(neighbours(node).begin(), neighbours(node).end());
  for (const NodeId orphan : orphans) edit_.replace(orphan, graph_.links(orphan).without(layer_, node));
  edit_.replace(node, graph_.links(node).without_any(layer_));
  rejoin(orphans);
}

void Wiring::rejoin(std::span<const NodeId> orphans) {
  // Each is paired with only so many of the next, lest the work grow with the square of a great M.
  constexpr std::size_t partners = 48;
  struct Pair {
    float distance;
    std::size_t a;
    std::size_t b;
    auto operator<=>(const Pair&) const = default;
  };
  std::vector<Pair> pairs;
  Components components(orphans.size());
  for (std::size_t a = 0; a < orphans.size(); ++a) {
    const auto others = orphans.subspan(a + 1, std::min(partners, orphans.size() - a - 1));
    graph_.measure(graph_.element(orphans[a]), others, matches_);
    for (std::size_t index = 0; index < others.size(); ++index) {
      if (are_linked(orphans[a], others[index])) {
        components.join(a, a + 1 + index);
      } else {
        pairs.push_back({matches_[index].distance(), a, a + 1 + index});
      }
    }
  }
  std::sort(pairs.begin(), pairs.end());

  std::vector<bool> has_gained(orphans.size());
  const auto link_if_below = [&](const Pair& pair, std::size_t limit) {
    if (degree(orphans[pair.a]) >= limit || degree(orphans[pair.b]) >= limit) return;
    link(orphans[pair.a], orphans[pair.b]);
    components.join(pair.a, pair.b);
    has_gained[pair.a] = has_gained[pair.b] = true;
  };
  // The shortest links that restore every way which led through the node.
  for (const std::size_t limit : {full_degree_, max_degree_}) {
    for (const Pair& pair : pairs) {
      if (!components.are_joined(pair.a, pair.b)) link_if_below(pair, limit);
    }
  }
  // The others make up for the lost link in pairs, or else removals would thin the graph out.
  for (const Pair& pair : pairs) {
    if (!has_gained[pair.a] && !has_gained[pair.b]) link_if_below(pair, full_degree_);
  }
}

void Wiring::redirect(NodeId from, NodeId to) {
  for (const NodeId neighbour : neighbours(from))
    edit_.replace(neighbour, graph_.links(neighbour).without(layer_, from)->with(layer_, to));
}

}  // namespace aerie::store::vset
