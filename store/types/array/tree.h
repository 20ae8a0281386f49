#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "store/keyspace/frozen.h"
#include "store/types/array/branch.h"
#include "store/types/array/leaf.h"

namespace aerie::store::arrays {

// An array's elements: a B+ tree by index, in which no leaf is empty. Indexes are at most max_index.
// A change that throws has changed no element.
class Tree {
 public:
  Tree() = default;
  Tree(const Tree& other) : root_(other.root_ ? deep_copy(*other.root_) : nullptr) {}
  Tree(Tree&& other) noexcept : root_(std::exchange(other.root_, nullptr)) {}
  ~Tree() {
    if (root_) release(root_);
  }

  std::uint64_t count() const { return root_ ? root_->count : 0; }
  // One more than the highest index in use.
  std::uint64_t length() const { return root_ ? leaf_for(max_index).last_index() + 1 : 0; }
  std::size_t memory() const { return root_ ? root_->memory : 0; }
  // Null if there are no elements.
  const Node* root() const { return root_; }

  Cell find(Index index) const { return root_ ? leaf_for(index).find(index) : Cell::none(); }
  // There must be an element.
  const Leaf& leaf_for(Index index) const {
    const Node* node = root_;
    for (int level = node->height; level > 0; --level)
      node = as_branch(*node).child(as_branch(*node).slot_for(index));
    return as_leaf(*node);
  }
  // Calls visit(index, cell) for the elements from `from` to `to`, both included, until it returns false.
  // That is downwards if `to` is the lower.
  template <class Visit>
  void walk(Index from, Index to, Visit visit) const {
    if (root_) walk(*root_, std::min(from, to), std::max(from, to), from > to, visit);
  }

  // Says whether the element is new.
  bool set(Index index, std::string_view text);
  // Gives the number of elements that were there. Whole leaves and branches are freed later.
  std::uint64_t erase(Index low, Index high) noexcept;
  void replace(Tree other) noexcept;

  // As Collection's.
  bool dispose_some() noexcept;
  std::uint64_t relocate_some(std::uint64_t cursor);

  // For a frozen view, which becomes the root's second holder. Until thaw() it is told of what is left to it.
  Node* freeze(Frozen& view) noexcept;
  void thaw() noexcept { view_ = nullptr; }

 private:
  struct Path;

  template <class Visit>
  static bool walk(const Node& node, Index low, Index high, bool is_downwards, Visit& visit) {
    if (node.is_leaf()) {
      const Leaf& leaf = as_leaf(node);
      const std::size_t begin = leaf.lower_bound(low);
      const std::size_t end = leaf.upper_bound(high);
      for (std::size_t step = 0; step < end - begin; ++step) {
        const std::size_t slot = is_downwards ? end - 1 - step : begin + step;
        if (const Cell cell = leaf.cell_at(slot); cell && !visit(leaf.index_at(slot), cell)) return false;
      }
      return true;
    }
    const Branch& branch = as_branch(node);
    const std::size_t first = branch.slot_for(low);
    const std::size_t last = branch.slot_for(high);
    for (std::size_t step = 0; step <= last - first; ++step) {
      if (!walk(*branch.child(is_downwards ? last - step : first + step), low, high, is_downwards, visit))
        return false;
    }
    return true;
  }

  // Before a change: if the node is shared, puts a copy in its place.
  void unshare(Node*& node) noexcept {
    if (node->is_shared) [[unlikely]]
      copy_shared(node);
  }
  void copy_shared(Node*& node) noexcept;
  void drop(Cell cell, Cause cause) noexcept;
  void drop(Node* node, Cause cause) noexcept;

  // In tree.cpp. The puts give the cell that was there.
  void descend(Index index, Path& path) noexcept;
  Cell put(Element element);
  Cell put_in_new_leaf(Path& path, Element element);
  void put_by_splitting(Path& path, Element element);
  void make_room_for_leaf(Path& path);

  // In tree_erase.cpp.
  void erase_in(Node*& node, Index low, Index high) noexcept;
  void erase_in_leaf(Node*& node, Index low, Index high) noexcept;
  void merge_if_small(Branch& parent, std::size_t slot) noexcept;
  bool merge_leaves(Branch& parent, std::size_t left_slot);
  bool merge_branches(Branch& parent, std::size_t left_slot) noexcept;

  Node* root_ = nullptr;
  Frozen* view_ = nullptr;
};

}  // namespace aerie::store::arrays
