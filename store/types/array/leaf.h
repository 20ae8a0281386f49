#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/bytes.h"
#include "store/types/array/cell.h"
#include "store/types/array/node.h"

namespace aerie::store::arrays {

struct Element {
  Index index;
  Cell cell;
};

// A run of elements in the order of their indexes, in whichever of two layouts is smaller:
//
//   dense    | Node | widths | base | density | cell | cell | ...      slot n is for the index base + n
//   sparse   | Node | widths | base | density | offset, cell | ...     a slot is for base + its offset
//
// All of a leaf's cells take as many bytes as the widest needs, and so do its offsets. A dense leaf may have
// empty cells, though not in its last slot, and those past `size` are kept empty. A change that does not fit
// the layout takes a new leaf: see Elements.
class Leaf : public Node {
 public:
  // One with this many elements is split rather than grown. It may use its block to the end, up to
  // `max_slots`.
  static constexpr std::size_t full_count = 256;
  static constexpr std::size_t max_slots = 320;

  // Takes over the cells, whose blocks have `block_memory` bytes. It has room for about `spare` more.
  static Leaf* pack(std::span<const Element> elements, std::size_t block_memory, std::size_t spare = 0);
  // The own_memory() of such a leaf, with none to spare.
  static std::size_t memory_for(std::span<const Element> elements);

  bool is_dense() const { return offset_width_ == 0; }
  std::size_t own_memory() const;
  std::size_t block_memory() const { return memory - own_memory(); }
  bool has_blocks() const { return cell_width_ >= Cell::address_width && block_memory() > 0; }

  Index index_at(std::size_t slot) const { return base_ + (is_dense() ? slot : offset_at(slot)); }
  Index last_index() const { return index_at(size - 1U); }
  Cell cell_at(std::size_t slot) const { return Cell(read(slot_at(slot + 1), cell_width_)); }
  // It must fit. This leaves the totals alone.
  void set_cell(std::size_t slot, Cell cell) { write(slot_at(slot + 1), cell_width_, cell.bits()); }

  // The first slot for `index` or more, or else `size`.
  std::size_t lower_bound(Index index) const {
    if (index <= base_) return 0;
    if (is_dense()) return index - base_ < size ? index - base_ : size;
    return search(index - base_);
  }
  // The index is at most max_index.
  std::size_t upper_bound(Index index) const { return lower_bound(index + 1); }
  Cell find(Index index) const {
    const std::size_t slot = lower_bound(index);
    return slot < size && index_at(slot) == index ? cell_at(slot) : Cell::none();
  }
  // Asks for the memory that find() will read, beyond the header.
  void prefetch(Index index) const;

  // Gives the cell that was there, which may be empty, or nothing if this takes a new leaf. It leaves the
  // totals to the caller.
  std::optional<Cell> try_put(Index index, Cell cell) {
    if (cell.width() > cell_width_ || index < base_) return std::nullopt;
    if (!is_dense()) return try_put_sparse(index - base_, cell);
    const std::size_t slot = index - base_;
    if (slot >= capacity) return std::nullopt;
    if (slot >= size) size = static_cast<std::uint16_t>(slot + 1);
    const Cell old = cell_at(slot);
    set_cell(slot, cell);
    return old;
  }
  // Removes the slots from `from` to just before `to`. Their cells and the totals are left to the caller.
  void remove(std::size_t from, std::size_t to);

  template <class Visit>
  void for_each_block(Visit visit) const {
    if (!has_blocks()) return;
    for (std::size_t slot = 0; slot < size; ++slot) {
      if (const Cell cell = cell_at(slot); cell.has_block()) visit(cell);
    }
  }

 private:
  struct Layout;

  Leaf() = default;

  // A number is reached through the word that ends where it does. The header keeps that word within the
  // block.
  static std::uint64_t read(const char* end, std::size_t width) {
    return load<std::uint64_t>(end - 8) >> (64 - 8 * width);
  }
  static void write(char* end, std::size_t width, std::uint64_t number) {
    const std::size_t shift = 64 - 8 * width;
    put(end - 8, (load<std::uint64_t>(end - 8) & ((std::uint64_t{1} << shift) - 1)) | number << shift);
  }

  std::size_t slot_width() const { return std::size_t{offset_width_} + cell_width_; }
  char* slot_at(std::size_t slot) const {
    return reinterpret_cast<char*>(const_cast<Leaf*>(this) + 1) + slot * slot_width();
  }
  std::uint64_t offset_at(std::size_t slot) const {
    return read(slot_at(slot) + offset_width_, offset_width_);
  }
  void note_density();
  std::size_t guess_slot(std::uint64_t offset) const;
  std::size_t search(std::uint64_t offset) const;
  std::optional<Cell> try_put_sparse(std::uint64_t offset, Cell cell);

  std::uint8_t offset_width_ = 0;
  std::uint8_t cell_width_ = 0;
  Index base_ = 0;
  // Of a sparse leaf, slots for each index: where a search starts.
  double density_ = 0;
};

inline Leaf& as_leaf(Node& node) { return static_cast<Leaf&>(node); }
inline const Leaf& as_leaf(const Node& node) { return static_cast<const Leaf&>(node); }

// The elements of a leaf, or of two small ones, on their way to a new leaf.
class Elements {
 public:
  explicit Elements(const Leaf& leaf) { append(leaf); }

  void append(const Leaf& leaf);
  // Gives the cell that was there, which may be empty.
  Cell put(Element element);
  std::span<const Element> all() const { return {items_.data(), size_}; }

 private:
  std::array<Element, Leaf::max_slots + 1> items_;
  std::size_t size_ = 0;
};

}  // namespace aerie::store::arrays
