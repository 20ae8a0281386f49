#pragma once

#include <algorithm>
#include <cstddef>
#include <new>
#include <span>
#include <utility>

#include "store/memory/heap.h"
#include "store/types/array/node.h"

namespace aerie::store::arrays {

// An inner node:   | Node | `capacity` bounds | `capacity` children |
//
// A child has the indexes from its bound to just below the next child's. The first child's bound is not used.
// The methods that move children leave `count` and `memory` to the caller.
class Branch : public Node {
 public:
  static constexpr std::size_t group_size = 8;
  static constexpr std::size_t max_children = group_size * group_size;
  // A new root starts small, since most arrays have only a few leaves.
  static constexpr std::size_t first_capacity = group_size;

  static std::size_t memory_for(std::size_t slots) {
    return heap::rounded(sizeof(Branch) + slots * (sizeof(Index) + sizeof(void*)));
  }
  static Branch* make(std::size_t slots, int level) {
    auto* branch = new (heap::allocate(memory_for(slots))) Branch;
    branch->memory = memory_for(slots);
    branch->capacity = static_cast<std::uint16_t>(slots);
    branch->height = static_cast<std::uint8_t>(level);
    std::fill_n(branch->bounds(), slots, no_bound);
    return branch;
  }

  bool is_full() const { return size == capacity; }
  Index& bound(std::size_t slot) { return bounds()[slot]; }
  Node*& child(std::size_t slot) { return pointers()[slot]; }
  const Node* child(std::size_t slot) const { return pointers()[slot]; }
  std::span<Node* const> children() const { return {pointers(), size}; }

  // Two rounds of comparisons that do not wait for each other, and no jump that could be mispredicted.
  std::size_t slot_for(Index index) const {
    const auto count_up_to_index = [index](const Index* first, std::size_t step) {
      std::size_t found = 0;
#pragma GCC unroll 8
      for (std::size_t at = 1; at < group_size; ++at) found += first[at * step] <= index ? 1 : 0;
      return found;
    };
    const std::size_t group = size > group_size ? group_size * count_up_to_index(bounds(), group_size) : 0;
    return group + count_up_to_index(bounds() + group, 1);
  }

  void insert(std::size_t slot, Index lowest, Node* node) {
    std::copy_backward(bounds() + slot, bounds() + size, bounds() + size + 1);
    std::copy_backward(pointers() + slot, pointers() + size, pointers() + size + 1);
    bound(slot) = lowest;
    child(slot) = node;
    ++size;
  }
  void remove(std::size_t slot) {
    std::copy(bounds() + slot + 1, bounds() + size, bounds() + slot);
    std::copy(pointers() + slot + 1, pointers() + size, pointers() + slot);
    bound(--size) = no_bound;
  }
  // Appends the children from `slot` on to `target`.
  void move_tail(std::size_t slot, Branch& target) {
    for (std::size_t at = slot; at < size; ++at)
      target.insert(target.size, std::exchange(bound(at), no_bound), child(at));
    size = static_cast<std::uint16_t>(slot);
  }

  void add_totals(const Node& node) {
    count += node.count;
    memory += node.memory;
  }
  void subtract_totals(const Node& node) {
    count -= node.count;
    memory -= node.memory;
  }
  void recount() {
    count = 0;
    memory = memory_for(capacity);
    for (const Node* node : children()) add_totals(*node);
  }

 private:
  // Fills the bounds past `size`.
  static constexpr Index no_bound = max_index + 1;

  Branch() = default;

  Index* bounds() const { return reinterpret_cast<Index*>(const_cast<Branch*>(this) + 1); }
  Node** pointers() const { return reinterpret_cast<Node**>(bounds() + capacity); }
};

inline Branch& as_branch(Node& node) { return static_cast<Branch&>(node); }
inline const Branch& as_branch(const Node& node) { return static_cast<const Branch&>(node); }

}  // namespace aerie::store::arrays
