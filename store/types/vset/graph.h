#pragma once

#include <bit>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "store/memory/block.h"
#include "store/memory/held_bytes.h"
#include "store/types/vset/node.h"
#include "store/types/vset/space.h"

namespace aerie::store::vset {

class FrozenVectorSet;

// A node and its distance from something. Nearer ones sort first, and then those with lower numbers, so no
// two are ever tied.
//
//   | 0 | the distance's other 31 bits | the node's 32 |
class Match {
 public:
  Match() = default;
  Match(float distance, NodeId node)
      : bits_(std::uint64_t{std::bit_cast<std::uint32_t>(distance)} << 32 | node) {}
  explicit Match(std::uint64_t bits) : bits_(bits) {}

  float distance() const { return std::bit_cast<float>(static_cast<std::uint32_t>(bits_ >> 32)); }
  NodeId node() const { return static_cast<NodeId>(bits_); }
  std::uint64_t bits() const { return bits_; }
  auto operator<=>(const Match&) const = default;

 private:
  std::uint64_t bits_;
};

// Owns the nodes. Which of them are linked is up to wiring.h.
class Graph {
 public:
  class Edit;

  static constexpr std::size_t max_size = UINT32_MAX;

  Graph() = default;
  Graph(const Graph& other);
  Graph(Graph&& other) noexcept;
  ~Graph();

  // For an empty graph.
  void set_space(Space space) { space_ = space; }
  const Space& space() const { return space_; }

  std::size_t size() const { return size_; }
  const Element& element(NodeId node) const { return *elements_[node]; }
  const Links& links(NodeId node) const { return *links_[node]; }
  void prefetch_links(NodeId node) const { prefetch(links_[node], 2 * cache_line); }
  // Where searches start: the first node of the highest level. So a snapshot need not name it.
  NodeId entry() const { return entry_; }
  std::size_t top_level() const { return top_level_; }

  float distance(NodeId a, NodeId b) const { return space_.distance(element(a), element(b)); }
  // Replaces `matches` by one for each of the nodes.
  void measure(const Element& query, std::span<const NodeId> nodes, std::vector<Match>& matches) const;

  // The last node must have no links left that lead to it.
  void drop_last() noexcept;

  // It is offered every part that leaves the graph. Null for none.
  void set_view(FrozenVectorSet* view) { view_ = view; }

  // As Collection's.
  std::size_t memory() const;
  std::size_t relocate_some(std::size_t cursor);
  bool dispose_some() noexcept;

 private:
  void append(Owned<Element> element, Owned<Links> links);
  void free_last() noexcept;
  // These give the part that was there.
  Owned<Element> exchange(NodeId node, Owned<Element> element) noexcept;
  Owned<Links> exchange(NodeId node, Owned<Links> links) noexcept;
  template <class Part>
  void retire(NodeId node, Owned<Part> part, Cause cause) noexcept;
  void reconsider_entry(NodeId changed) noexcept;

  Space space_;
  // These three are indexed by node, and have room for more.
  Block<Element*> elements_;
  Block<Links*> links_;
  // Links knows the level too. Here it can be searched for quickly, when the entry goes.
  Block<std::uint8_t> levels_;
  std::size_t size_ = 0;
  std::size_t node_memory_ = 0;
  NodeId entry_ = 0;
  std::uint8_t top_level_ = 0;
  FrozenVectorSet* view_ = nullptr;
};

// Changes that show at once, and are all undone unless commit() is reached. A command that runs out of memory
// halfway is not propagated, so it must leave the graph exactly as the replicas have it.
class Graph::Edit {
 public:
  explicit Edit(Graph& graph) : graph_(graph), old_size_(graph.size()) {}
  Edit(const Edit&) = delete;
  Edit& operator=(const Edit&) = delete;
  ~Edit();

  const Graph& graph() const { return graph_; }

  NodeId append(Owned<Element> element, Owned<Links> links);
  void replace(NodeId node, Owned<Element> element);
  void replace(NodeId node, Owned<Links> links);
  // Only now does the entry follow the changes.
  void commit() noexcept;

 private:
  // It has one of the two parts.
  struct Replaced {
    NodeId node;
    Owned<Element> element;
    Owned<Links> links;
  };

  Graph& graph_;
  std::size_t old_size_;
  std::vector<Replaced> journal_;
};

}  // namespace aerie::store::vset
