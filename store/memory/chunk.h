#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "store/memory/size_classes.h"

namespace aerie::store::heap {

// Blocks of one size, in 64 KB of a chunk. If much is left over at its end, it grows into the next 64 KB.
// Offsets count from the start of the chunk.
struct Slab {
  Slab* previous;
  Slab* next;
  // The first freed block, whose first four bytes hold the offset of the next; 0 if there is none.
  std::uint32_t freed;
  // The first block that has never been handed out.
  std::uint32_t untouched;
  std::uint16_t live;
  std::uint16_t capacity;
  std::uint16_t block_size;
  std::uint8_t size_class;
  // A copy of the chunk's flag, which saves a cache miss on release.
  bool draining;
};

// 2 MB at a multiple of 2 MB, so a block's address leads to its slab. It has 32 places of 64 KB:
//
//   | this header | rest of place 0 | place 1 | ... | place 31 |
struct alignas(64) Chunk {
  static constexpr std::size_t size = std::size_t{2} * 1024 * 1024;
  static constexpr std::size_t places = size / slab_size;
  static constexpr std::uint32_t all_places = 0xffffffff;

  static Chunk& of(const void* address) {
    return *reinterpret_cast<Chunk*>(reinterpret_cast<std::uintptr_t>(address) & ~(size - 1));
  }
  std::byte* start() { return reinterpret_cast<std::byte*>(this); }
  bool is_free(std::size_t place) const { return (free_places >> place & 1) != 0; }
  std::size_t live_bytes() const {
    std::size_t bytes = 0;
    for (const Slab& slab : slabs) bytes += std::size_t{slab.live} * slab.block_size;
    return bytes;
  }

  // By the place where they start.
  std::array<Slab, places> slabs{};
  // For a place that is not free, where its slab starts.
  std::array<std::uint8_t, places> slab_start{};
  // How many bytes at the start of each place may be resident, though its slab has not come so far.
  std::array<std::uint32_t, places> resident{};
  Chunk* previous = nullptr;
  Chunk* next = nullptr;
  std::size_t index = 0;
  std::uint32_t free_places = all_places;
  // Nothing new is put into a draining chunk, and compaction moves out what is there.
  bool draining = false;
  bool is_huge_page = false;
};

}  // namespace aerie::store::heap
