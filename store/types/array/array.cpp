#include "store/types/array/array.h"

#include <utility>

namespace aerie::store {
namespace {

using arrays::Cell;
using arrays::Index;
using arrays::Tree;

void put_in_ring(Tree& tree, std::uint64_t& cursor, std::uint64_t size,
                 std::span<const std::string_view> texts) {
  for (const std::string_view text : texts) {
    const Index index = cursor % size;
    tree.set(index, text);
    cursor = index + 1;
  }
}

// How many elements, up to `max_count`, there are from `from` downwards before the first gap.
std::uint64_t run_down_from(const Tree& tree, Index from, std::uint64_t max_count) {
  std::uint64_t count = 0;
  tree.walk(from, 0, [&](Index index, Cell /*cell*/) {
    if (count == max_count || index != from - count) return false;
    ++count;
    return true;
  });
  return count;
}

}  // namespace

void Array::insert(std::span<const std::string_view> texts) {
  for (const std::string_view text : texts) {
    object_.elements.set(object_.cursor, text);
    ++object_.cursor;
  }
}

void Array::insert_in_ring(std::uint64_t size, std::span<const std::string_view> texts) {
  if (!needs_new_ring(size)) return put_in_ring(object_.elements, object_.cursor, size, texts);
  Tree ring = newest_elements(size);
  std::uint64_t position = ring.count();
  put_in_ring(ring, position, size, texts);
  object_.elements.replace(std::move(ring));
  object_.cursor = position;
}

// The old size is not kept, and the length stands for it. A ring that has yet to wrap can simply grow.
bool Array::needs_new_ring(std::uint64_t size) const {
  const std::uint64_t length = elements().length();
  const bool has_wrapped = cursor() > 0 && cursor() < length;
  return size < length || (size > length && has_wrapped);
}

// Those that lead up to the cursor with no gap, oldest first, from index 0 on.
Tree Array::newest_elements(std::uint64_t max_count) const {
  const Tree& old = elements();
  const Index last = old.length() - 1;
  const Index newest = cursor() > 0 ? (cursor() - 1) % old.length() : last;
  const std::uint64_t after_wrap = run_down_from(old, newest, max_count);
  const std::uint64_t before_wrap =
      after_wrap > newest ? run_down_from(old, last, std::min(max_count - after_wrap, last - newest)) : 0;

  Tree kept;
  arrays::TextBuffer buffer;
  const auto keep = [&](Index /*index*/, Cell cell) { return kept.set(kept.count(), cell.text(buffer)); };
  if (before_wrap > 0) old.walk(last + 1 - before_wrap, last, keep);
  if (after_wrap > 0) old.walk(newest + 1 - after_wrap, newest, keep);
  return kept;
}

}  // namespace aerie::store
