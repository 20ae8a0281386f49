#include "store/types/array/leaf.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

#include "store/memory/heap.h"

namespace aerie::store::arrays {
namespace {

std::size_t width_of_offset(std::uint64_t offset) {
  return (static_cast<std::size_t>(std::bit_width(offset | 1)) + 7) / 8;
}

// A multiple of 8, for the header's alignment.
std::size_t memory_for_slots(std::size_t bytes) { return heap::rounded((sizeof(Leaf) + bytes + 7) / 8 * 8); }

bool is_better_dense(std::uint64_t last_offset, std::size_t count, std::size_t cell_width) {
  return last_offset < Leaf::max_slots &&
         (last_offset + 1) * cell_width <= count * (width_of_offset(last_offset) + cell_width);
}

}  // namespace

struct Leaf::Layout {
  explicit Layout(std::span<const Element> elements) : slots(elements.size()) {
    for (const Element& element : elements) cell_width = std::max(cell_width, element.cell.width());
    const std::uint64_t last_offset = elements.back().index - elements.front().index;
    if (is_better_dense(last_offset, elements.size(), cell_width)) {
      slots = last_offset + 1;
    } else {
      offset_width = width_of_offset(last_offset);
    }
  }

  std::size_t slots;
  std::size_t offset_width = 0;
  std::size_t cell_width = 1;
};

std::size_t Leaf::memory_for(std::span<const Element> elements) {
  const Layout layout(elements);
  return memory_for_slots(layout.slots * (layout.offset_width + layout.cell_width));
}

Leaf* Leaf::pack(std::span<const Element> elements, std::size_t block_memory, std::size_t spare) {
  const Layout layout(elements);
  const std::size_t width = layout.offset_width + layout.cell_width;
  const std::size_t wanted = std::max(layout.slots, std::min(layout.slots + spare, full_count));
  const std::size_t bytes = memory_for_slots(wanted * width);
  Leaf* leaf = new (std::memset(heap::allocate(bytes), 0, bytes)) Leaf;
  leaf->count = elements.size();
  leaf->memory = bytes + block_memory;
  leaf->size = static_cast<std::uint16_t>(layout.slots);
  leaf->capacity = static_cast<std::uint16_t>(std::min((bytes - sizeof(Leaf)) / width, max_slots));
  leaf->offset_width_ = static_cast<std::uint8_t>(layout.offset_width);
  leaf->cell_width_ = static_cast<std::uint8_t>(layout.cell_width);

  // From the end, so that whole words can be stored: each zeroes only what is written after it.
  const Index base = elements.front().index;
  char* const slots = leaf->slot_at(0);
  for (std::size_t at = elements.size(); at-- > 0;) {
    const std::uint64_t offset = elements[at].index - base;
    char* const slot = slots + (layout.offset_width == 0 ? offset : at) * width;
    put(slot + width - 8, elements[at].cell.bits() << (64 - 8 * layout.cell_width));
    if (layout.offset_width > 0)
      put(slot + layout.offset_width - 8, offset << (64 - 8 * layout.offset_width));
  }
  leaf->base_ = base;
  leaf->note_density();
  return leaf;
}

std::size_t Leaf::own_memory() const { return memory_for_slots(capacity * slot_width()); }

void Leaf::note_density() {
  if (size > 0) density_ = static_cast<double>(size) / (static_cast<double>(last_index() - base_) + 1);
}

std::size_t Leaf::guess_slot(std::uint64_t offset) const {
  return static_cast<std::size_t>(std::min(static_cast<double>(offset) * density_, size - 1.0));
}

// Indexes are mostly spread about evenly, and then this reads a line or two that prefetch() can foresee.
std::size_t Leaf::search(std::uint64_t offset) const {
  std::size_t slot = guess_slot(offset);
  if (offset_at(slot) < offset) {
    while (++slot < size && offset_at(slot) < offset) continue;
  } else {
    while (slot > 0 && offset_at(slot - 1) >= offset) --slot;
  }
  return slot;
}

void Leaf::prefetch(Index index) const {
  if (index < base_) return;
  if (is_dense()) {
    if (index - base_ < capacity) aerie::prefetch(slot_at(index - base_ + 1) - 8, 8);
    return;
  }
  const char* const guess = slot_at(guess_slot(index - base_));
  prefetch_line(guess, -cache_line);
  prefetch_line(guess);
  prefetch_line(guess, cache_line);
}

std::optional<Cell> Leaf::try_put_sparse(std::uint64_t offset, Cell cell) {
  const std::size_t slot = search(offset);
  if (slot < size && offset_at(slot) == offset) {
    const Cell old = cell_at(slot);
    set_cell(slot, cell);
    return old;
  }
  if (size == capacity || width_of_offset(offset) > offset_width_ ||
      is_better_dense(std::max(offset, last_index() - base_), size + 1U, cell_width_))
    return std::nullopt;
  std::memmove(slot_at(slot + 1), slot_at(slot), (size - slot) * slot_width());
  write(slot_at(slot) + offset_width_, offset_width_, offset);
  set_cell(slot, cell);
  ++size;
  note_density();
  return Cell::none();
}

void Leaf::remove(std::size_t from, std::size_t to) {
  if (is_dense()) {
    std::memset(slot_at(from), 0, (to - from) * slot_width());
    while (size > 0 && !cell_at(size - 1U)) --size;
    return;
  }
  std::memmove(slot_at(from), slot_at(to), (size - to) * slot_width());
  size = static_cast<std::uint16_t>(size - (to - from));
  note_density();
}

void Elements::append(const Leaf& leaf) {
  std::size_t size = size_;
  for (std::size_t slot = 0; slot < leaf.size; ++slot) {
    if (const Cell cell = leaf.cell_at(slot)) items_[size++] = {leaf.index_at(slot), cell};
  }
  size_ = size;
}

Cell Elements::put(Element element) {
  Element* const end = items_.data() + size_;
  Element* const place = std::ranges::lower_bound(items_.data(), end, element.index, {}, &Element::index);
  if (place != end && place->index == element.index) return std::exchange(place->cell, element.cell);
  std::copy_backward(place, end, end + 1);
  *place = element;
  ++size_;
  return Cell::none();
}

}  // namespace aerie::store::arrays
