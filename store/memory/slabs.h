#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "store/memory/chunk_pages.h"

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

  ChunkPages pages;

 private:
  Slab* open_slab(std::size_t size_class);
  Slab* extend_newest_slab(std::size_t size_class);
  void take_place(Chunk& chunk, std::size_t place, Slab& slab);
  void close_slab(Chunk& chunk, Slab& slab);
  Chunk* take_chunk();

  std::array<LinkedList<Slab>, SizeClasses::limit> partial_slabs_;
  std::size_t used_ = 0;
  std::array<Slab*, SizeClasses::limit> newest_slabs_{};
  LinkedList<Chunk> partial_chunks_;
  LinkedList<Chunk> idle_;
  std::size_t idle_count_ = 0;
  std::vector<Chunk*> chunks_;
};

// The process's one instance.
Slabs& slabs();

}  // namespace aerie::store::heap
