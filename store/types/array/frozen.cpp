#include "store/types/array/frozen.h"

#include <utility>

namespace aerie::store {

using arrays::Node;

FrozenArray::FrozenArray(ArrayObject& array)
    : Frozen(array), tree_(&array.elements), count_(array.elements.count()), cursor_(array.cursor) {
  // Reading then needs no memory.
  const std::size_t height = count_ > 0 ? tree_->root()->height : 0;
  unread_.reserve(1 + height * arrays::Branch::max_children);
  if (Node* root = tree_->freeze(*this)) unread_.push_back(root);
}

std::optional<arrays::Element> FrozenArray::next() {
  while (!unread_.empty()) {
    if (!unread_.back()->is_leaf()) {
      open_branch();
      continue;
    }
    const arrays::Leaf& leaf = as_leaf(*unread_.back());
    while (slot_ < leaf.size) {
      const std::size_t slot = slot_++;
      if (const arrays::Cell cell = leaf.cell_at(slot)) return arrays::Element{leaf.index_at(slot), cell};
    }
    slot_ = 0;
    release_part_of_next();
  }
  return std::nullopt;
}

// Holds the children of the next node in its place.
void FrozenArray::open_branch() {
  arrays::Branch& branch = as_branch(*unread_.back());
  unread_.pop_back();
  unread_.insert(unread_.end(), branch.children().rbegin(), branch.children().rend());
  if (branch.is_shared) {
    for (Node* child : branch.children()) child->is_shared = true;
    release(&branch);
  } else {
    note_released(own_memory(branch));
    free_shell(&branch);
  }
}

void FrozenArray::release_part_of_next() {
  const std::size_t before = heap::used();
  if (release_part(unread_.back())) unread_.pop_back();
  note_released(before - heap::used());
}

// A node does not say why the tree let go of it. What may slow writers down is taken off first.
void FrozenArray::note_released(std::size_t bytes) {
  const std::size_t before = held_by_frozen_views.changed;
  note_freed(bytes, Cause::change);
  note_freed(bytes - (before - held_by_frozen_views.changed), Cause::deletion);
}

bool FrozenArray::release_some() {
  for (int left = 4; left > 0 && !unread_.empty(); --left) release_part_of_next();
  if (!unread_.empty()) return true;
  if (tree_) std::exchange(tree_, nullptr)->thaw();
  return false;
}

}  // namespace aerie::store
