#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "store/memory/block.h"
#include "store/types/vset/graph.h"

namespace aerie::store::vset {

// A graph's nodes in the order of their names: a sorted array of node numbers, cut into leaves so that an
// insertion moves few of them. The names themselves are read from the graph.
class NameOrder {
 public:
  // It lasts until the next insertion or erasure. It may be just past a leaf's last node.
  struct Position {
    std::size_t leaf = 0;
    std::size_t index = 0;
  };

  NameOrder() = default;
  NameOrder(const NameOrder& other);
  NameOrder(NameOrder&& other) noexcept;
  ~NameOrder();

  // Where the name is, or belongs.
  Position lower_bound(const Graph& graph, std::string_view name) const;
  // The node at a position from lower_bound(), if it has that name.
  std::optional<NodeId> find_at(Position position, const Graph& graph, std::string_view name) const;
  // Calls visit(NodeId) for the nodes from there on, until it returns false.
  template <class Visit>
  void walk(Position from, Visit visit) const {
    for (; from.leaf < leaf_count_; ++from.leaf, from.index = 0) {
      for (const Leaf& leaf = leaves_[from.leaf]; from.index < leaf.size; ++from.index) {
        if (!visit(leaf.nodes[from.index])) return;
      }
    }
  }

  // If it throws, the order holds what it held.
  void insert(Position position, NodeId node);
  void erase(Position position) noexcept;
  void renumber(Position position, NodeId node) noexcept {
    leaves_[position.leaf].nodes[position.index] = node;
  }

  // As Collection's.
  std::size_t memory() const { return leaves_.memory() + leaf_memory_; }
  std::size_t relocate_some(std::size_t cursor);
  bool dispose_some() noexcept;

 private:
  static constexpr std::uint32_t max_leaf_size = 256;

  // None is empty. Only a set's first leaf starts with less than the full capacity.
  struct Leaf {
    std::size_t bytes() const { return capacity * sizeof(NodeId); }

    NodeId* nodes;
    std::uint32_t size;
    std::uint32_t capacity;
  };

  Leaf& add_leaf(std::size_t at, std::uint32_t capacity);
  void remove_leaf(std::size_t at) noexcept;
  void grow(Leaf& leaf);
  void merge_if_sparse(std::size_t left) noexcept;

  // It has room for more than `leaf_count_`.
  Block<Leaf> leaves_;
  std::size_t leaf_count_ = 0;
  std::size_t leaf_memory_ = 0;
};

}  // namespace aerie::store::vset
