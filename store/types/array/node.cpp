#include "store/types/array/node.h"

#include <cstring>
#include <memory>

#include "store/memory/heap.h"
#include "store/types/array/branch.h"
#include "store/types/array/leaf.h"

namespace aerie::store::arrays {
namespace {

struct Release {
  void operator()(Node* node) const noexcept { release(node); }
};

Node* copy_of_shell(const Node& node) {
  const std::size_t size = own_memory(node);
  auto* copy = static_cast<Node*>(std::memcpy(heap::allocate(size), &node, size));
  copy->is_shared = false;
  return copy;
}

Node* deep_copy_of_leaf(const Leaf& leaf) {
  Leaf& copy = as_leaf(*copy_of_shell(leaf));
  if (!leaf.has_blocks()) return &copy;
  // It never holds a cell of the original, so that it can be released at any point.
  for (std::size_t slot = 0; slot < leaf.size; ++slot) copy.set_cell(slot, Cell::none());
  std::unique_ptr<Node, Release> owner(&copy);
  for (std::size_t slot = 0; slot < leaf.size; ++slot) copy.set_cell(slot, leaf.cell_at(slot).deep_copy());
  return owner.release();
}

}  // namespace

std::size_t own_memory(const Node& node) {
  return node.is_leaf() ? as_leaf(node).own_memory() : Branch::memory_for(node.capacity);
}

void free_shell(Node* node) noexcept { heap::release(node, own_memory(*node)); }

void release(Node* node) noexcept {
  while (!release_part(node)) continue;
}

bool release_part(Node* node) noexcept {
  if (node->is_shared) {
    node->is_shared = false;
    return true;
  }
  if (node->is_leaf()) {
    as_leaf(*node).for_each_block([](Cell cell) { cell.release(); });
  } else {
    Branch& branch = as_branch(*node);
    if (branch.size > 0 && release_part(branch.child(branch.size - 1))) --branch.size;
    if (branch.size > 0) return false;
  }
  free_shell(node);
  return true;
}

Node* shallow_copy(const Node& node) {
  Node* copy = copy_of_shell(node);
  if (node.is_leaf()) {
    as_leaf(node).for_each_block([](Cell cell) { cell.share(); });
  } else {
    for (Node* child : as_branch(node).children()) child->is_shared = true;
  }
  return copy;
}

Node* deep_copy(const Node& node) {
  if (node.is_leaf()) return deep_copy_of_leaf(as_leaf(node));
  std::unique_ptr<Node, Release> copy(copy_of_shell(node));
  copy->size = 0;
  for (const Node* child : as_branch(node).children()) {
    as_branch(*copy).child(copy->size) = deep_copy(*child);
    ++copy->size;
  }
  return copy.release();
}

}  // namespace aerie::store::arrays
