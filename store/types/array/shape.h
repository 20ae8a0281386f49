#pragma once

#include <cstddef>

#include "store/types/array/tree.h"

namespace aerie::store::arrays {

// What ARINFO tells of a tree.
struct Shape {
  struct Leaves {
    std::size_t count = 0;
    std::size_t slots = 0;
    std::size_t elements = 0;
  };
  enum class Detail : bool { branches, leaves };

  // Visits every branch, and if asked to every leaf.
  Shape(const Tree& tree, Detail detail) {
    if (!tree.root()) return;
    if (tree.root()->is_leaf()) leaves = leaf_slots = 1;
    add(*tree.root(), detail);
  }

  std::size_t leaves = 0;
  // How many the lowest branches have room for.
  std::size_t leaf_slots = 0;
  std::size_t branches_below_root = 0;
  // Only with Detail::leaves.
  Leaves dense;
  Leaves sparse;

 private:
  void add(const Node& node, Detail detail) {
    if (node.is_leaf()) {
      Leaves& kind = as_leaf(node).is_dense() ? dense : sparse;
      kind = {kind.count + 1, kind.slots + node.capacity, kind.elements + node.count};
      return;
    }
    if (node.height > 1) {
      branches_below_root += node.size;
    } else {
      leaves += node.size;
      leaf_slots += node.capacity;
      if (detail == Detail::branches) return;
    }
    for (const Node* child : as_branch(node).children()) add(*child, detail);
  }
};

}  // namespace aerie::store::arrays
