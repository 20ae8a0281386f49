#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "store/types/vset/graph.h"

namespace aerie::store::vset {

// Decides which nodes of one layer are linked. Every link goes both ways: Redis loads nothing else, and a
// node that leaves can then find all that lead to it. A link is dropped only where there is a way round, so
// that the layer stays in one piece.
//
// All that it decides follows from the nodes' numbers, vectors and links, which a snapshot holds.
class Wiring {
 public:
  // A greater M builds as this one does, which bounds the work of one change.
  static constexpr std::size_t max_effective_m = 256;

  // One name in 16 has a level above 0, one in 16 of those a level above 1, and so on.
  static std::size_t level_for(std::string_view name);

  Wiring(Graph::Edit& edit, std::size_t m, std::size_t layer);

  // Links a node that has no links here to some of the candidates, which come nearest first.
  void connect(NodeId node, std::span<const Match> candidates);
  // Takes all of a node's links away, and links its neighbours to one another instead.
  void disconnect(NodeId node);
  // Has the links that lead to `from` lead to `to`.
  void redirect(NodeId from, NodeId to);

 private:
  std::span<const NodeId> neighbours(NodeId node) const { return graph_.links(node).in(layer_); }
  std::size_t degree(NodeId node) const { return neighbours(node).size(); }
  bool are_linked(NodeId a, NodeId b) const { return graph_.links(a).has(layer_, b); }
  void link(NodeId a, NodeId b);
  void unlink(NodeId a, NodeId b);

  bool lies_behind(Match candidate, std::span<const NodeId> chosen) const;
  bool try_link(NodeId node, Match candidate);
  bool drop_long_link(NodeId node, float longer_than);
  void rejoin(std::span<const NodeId> orphans);

  Graph::Edit& edit_;
  const Graph& graph_;
  std::size_t layer_;
  // A node is given this many links if there are candidates, and loses none to another's gain below it.
  std::size_t min_degree_;
  // From here on a new link takes the place of an old one,
  std::size_t full_degree_;
  // unless none can be spared and the new one is needed.
  std::size_t max_degree_;
  std::vector<Match> matches_;
};

}  // namespace aerie::store::vset
