#pragma once

#include <cstddef>
#include <utility>

#include "store/keyspace/frozen.h"
#include "store/memory/heap.h"

// The blocks that a stream shares with its frozen view.
//
// The view is a copy of the stream that shares the root of each tree. Before the stream changes a shared
// block it copies it, and the blocks just below are then shared in turn. So a block is listed here exactly
// while two others point to it, and whichever lets go of it last frees it. A stream with no view pays no
// memory for this.
namespace aerie::store::streams::sharing {

namespace detail {
inline std::size_t count = 0;
inline Frozen* copying_for = nullptr;
Frozen* find(const void* block);
void add(const void* block);
}  // namespace detail

inline bool any() { return detail::count > 0; }
// Null unless the block is shared.
inline Frozen* view_of(const void* block) { return any() && block ? detail::find(block) : nullptr; }
void remove(const void* block) noexcept;

// While one lives, copies share their blocks with the originals.
class ShallowCopies {
 public:
  explicit ShallowCopies(Frozen& view) { detail::copying_for = &view; }
  ShallowCopies(const ShallowCopies&) = delete;
  ~ShallowCopies() { detail::copying_for = nullptr; }
};

// For a copy constructor. If this is true, the block is now shared and needs no copying.
inline bool share_if_shallow(const void* block) {
  if (!detail::copying_for || !block) return false;
  detail::add(block);
  return true;
}

// For a destructor. If this is true, the block is left to its other owner.
inline bool leave_if_shared(const void* block, std::size_t size) noexcept {
  Frozen* view = view_of(block);
  if (!view) return false;
  if (view->is_open()) view->note_held(heap::rounded(size), Cause::deletion);
  remove(block);
  return true;
}

// Before a change. If the block is shared, calls copy(), which must put a copy in its place and forget it.
// Without memory for that the view gives up, and then nothing is shared with it.
template <class Copy>
void unshare(const void* block, Copy copy) noexcept {
  Frozen* view = view_of(block);
  if (!view) [[likely]]
    return;
  view->attempt([&] {
    const ShallowCopies shallow(*view);
    const std::size_t before = heap::used();
    copy();
    view->note_held(heap::used() - before, Cause::change);
    remove(block);
  });
}

}  // namespace aerie::store::streams::sharing
