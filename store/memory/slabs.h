#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "store/memory/size_classes.h"

namespace aerie::store::heap {

template <class Item>
class LinkedList {
 public:
  Item* front() const { return front_; }
  void push(Item& item) {
    item.previous = nullptr;
    item.next = front_;
    if (front_) front_->previous = &item;
    front_ = &item;
  }
  void remove(Item& item) {
    (item.previous ? item.previous->next : front_) = item.next;
    if (item.next) item.next->previous = item.previous;
  }

 private:
  Item* front_ = nullptr;
};

// 64 KB of blocks of one size. Offsets count from the start of the chunk.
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

// 2 MB at a multiple of 2 MB, so a block's address leads to its slab:
//
//   | this header | rest of slab 0 | slab 1 | ... | slab 31 |
struct alignas(64) Chunk {
  static constexpr std::size_t size = std::size_t{2} * 1024 * 1024;
  static constexpr std::uint32_t all_slabs = 0xffffffff;

  static Chunk& of(const void* address) {
    return *reinterpret_cast<Chunk*>(reinterpret_cast<std::uintptr_t>(address) & ~(size - 1));
  }
  std::size_t live_bytes() const;

  std::array<Slab, size / slab_size> slabs{};
  Chunk* previous = nullptr;
  Chunk* next = nullptr;
  std::size_t index = 0;
  std::uint32_t free_slabs = all_slabs;
  // Nothing new is put into a draining chunk, and compaction moves out what is there.
  bool draining = false;
};

// Blocks of up to 16 KB.
class Slabs {
 public:
  // Null if the system has no memory.
  void* allocate(std::size_t size_class);
  void release(void* block, std::size_t size_class);

  std::span<Chunk* const> chunks() const { return chunks_; }
  std::size_t used() const { return used_; }
  std::size_t idle_chunks() const { return idle_count_; }
  void give_back_idle_chunk();
  void set_draining(Chunk& chunk, bool draining);
  void set_prefaulter(std::function<void(std::span<std::byte>)> prefault) { prefault_ = std::move(prefault); }

 private:
  Slab* open_slab(std::size_t size_class);
  void close_slab(Chunk& chunk, Slab& slab);
  // For the next chunk.
  bool needs_huge_pages() const;
  Chunk* take_chunk();

  std::array<LinkedList<Slab>, SizeClasses::limit> partial_slabs_;
  std::size_t used_ = 0;
  LinkedList<Chunk> partial_chunks_;
  LinkedList<Chunk> idle_;
  std::size_t idle_count_ = 0;
  std::vector<Chunk*> chunks_;
  std::byte* spare_ = nullptr;
  std::function<void(std::span<std::byte>)> prefault_;
};

// The process's one instance.
Slabs& slabs();

}  // namespace aerie::store::heap
