// Removes ranges from a Tree, and keeps what is left compact.
#include "store/memory/tidying.h"
#include "store/types/array/tree.h"

namespace aerie::store::arrays {
namespace {

bool is_small(const Node& node) {
  return node.is_leaf() ? node.count <= Leaf::full_count / 8 : node.size <= Branch::max_children / 4;
}

// Even a new leaf may be dense with only a third of its slots in use.
bool is_mostly_unused(const Leaf& leaf) { return leaf.count * (leaf.is_dense() ? 4 : 2) + 8 < leaf.capacity; }

}  // namespace

std::uint64_t Tree::erase(Index low, Index high) noexcept {
  // So that a miss copies nothing for a frozen view.
  bool has_any = false;
  walk(low, high, [&](Index /*index*/, Cell /*cell*/) {
    has_any = true;
    return false;
  });
  if (!has_any) return 0;

  const std::uint64_t before = count();
  erase_in(root_, low, high);
  while (root_ && !root_->is_leaf() && root_->size == 1) {
    unshare(root_);
    free_shell(std::exchange(root_, as_branch(*root_).child(0)));
  }
  return before - count();
}

// A node that is left empty becomes null.
void Tree::erase_in(Node*& node, Index low, Index high) noexcept {
  unshare(node);
  if (node->is_leaf()) return erase_in_leaf(node, low, high);

  Branch& branch = as_branch(*node);
  const std::size_t first = branch.slot_for(low);
  const std::size_t last = branch.slot_for(high);
  for (std::size_t slot = last + 1; slot-- > first;) {
    Node*& child = branch.child(slot);
    branch.subtract_totals(*child);
    if (slot == first || slot == last) {
      erase_in(child, low, high);
    } else {
      drop(std::exchange(child, nullptr), Cause::deletion);
    }
    if (child) {
      branch.add_totals(*child);
    } else {
      branch.remove(slot);
    }
  }
  if (branch.size == 0) return free_shell(std::exchange(node, nullptr));
  if (last > first) merge_if_small(branch, first + 1);
  merge_if_small(branch, first);
}

void Tree::erase_in_leaf(Node*& node, Index low, Index high) noexcept {
  Leaf& leaf = as_leaf(*node);
  const std::size_t begin = leaf.lower_bound(low);
  const std::size_t end = leaf.upper_bound(high);
  for (std::size_t slot = begin; slot < end; ++slot) {
    const Cell cell = leaf.cell_at(slot);
    if (!cell) continue;
    --leaf.count;
    leaf.memory -= cell.memory();
    drop(cell, Cause::deletion);
  }
  if (leaf.count == 0) return free_shell(std::exchange(node, nullptr));
  leaf.remove(begin, end);
  if (!is_mostly_unused(leaf)) return;
  if_memory_allows(
      [&] { free_shell(std::exchange(node, Leaf::pack(Elements(leaf).all(), leaf.block_memory()))); });
}

void Tree::merge_if_small(Branch& parent, std::size_t slot) noexcept {
  if (slot >= parent.size || !is_small(*parent.child(slot))) return;
  const auto merge = [&](std::size_t left_slot) {
    return parent.height == 1 ? merge_leaves(parent, left_slot) : merge_branches(parent, left_slot);
  };
  if_memory_allows([&] {
    if (slot + 1 < parent.size && merge(slot)) return;
    if (slot > 0) merge(slot - 1);
  });
}

bool Tree::merge_leaves(Branch& parent, std::size_t left_slot) {
  Node*& left = parent.child(left_slot);
  Node*& right = parent.child(left_slot + 1);
  if (left->count + right->count > Leaf::full_count / 2) return false;
  Elements elements(as_leaf(*left));
  elements.append(as_leaf(*right));
  // Together they may need wider offsets or cells.
  if (Leaf::memory_for(elements.all()) > own_memory(*left) + own_memory(*right) + sizeof(Leaf)) return false;

  unshare(left);
  unshare(right);
  Leaf* const merged =
      Leaf::pack(elements.all(), as_leaf(*left).block_memory() + as_leaf(*right).block_memory());
  parent.memory += merged->memory - left->memory - right->memory;
  free_shell(right);
  free_shell(std::exchange(left, merged));
  parent.remove(left_slot + 1);
  return true;
}

bool Tree::merge_branches(Branch& parent, std::size_t left_slot) noexcept {
  Node*& left = parent.child(left_slot);
  Node*& right = parent.child(left_slot + 1);
  if (left->size + right->size > left->capacity * 3 / 4) return false;
  unshare(left);
  unshare(right);
  as_branch(*right).bound(0) = parent.bound(left_slot + 1);
  as_branch(*right).move_tail(0, as_branch(*left));
  as_branch(*left).recount();
  parent.memory -= own_memory(*right);
  free_shell(right);
  parent.remove(left_slot + 1);
  return true;
}

}  // namespace aerie::store::arrays
