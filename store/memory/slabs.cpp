#include "store/memory/slabs.h"

#include <bit>
#include <cstring>
#include <utility>

#include "base/invariant.h"

#ifdef AERIE_SANITIZE
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) static_cast<void>(0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) static_cast<void>(0)
#endif

namespace aerie::store::heap {
namespace {

constexpr std::size_t max_places_per_slab = 8;

std::size_t place_of(const Slab& slab) {
  return static_cast<std::size_t>(&slab - Chunk::of(&slab).slabs.data());
}
std::size_t first_offset(std::size_t place) { return place == 0 ? sizeof(Chunk) : place * slab_size; }

// The place after a slab's last.
std::size_t end_of(const Slab& slab) {
  const std::size_t end = first_offset(place_of(slab)) + std::size_t{slab.capacity} * slab.block_size;
  return (end + slab_size - 1) / slab_size;
}

bool has_room(const Slab& slab) { return slab.live > 0 && slab.live < slab.capacity; }

}  // namespace

void* Slabs::allocate(std::size_t size_class) {
  Slab* slab = partial_slabs_[size_class].front();
  if (!slab && !(slab = open_slab(size_class))) return nullptr;
  const std::uint32_t offset = slab->freed != 0 ? slab->freed : slab->untouched;
  std::byte* block = Chunk::of(slab).start() + offset;
  ASAN_UNPOISON_MEMORY_REGION(block, slab->block_size);
  if (slab->freed != 0) {
    std::memcpy(&slab->freed, block, sizeof slab->freed);
  } else {
    slab->untouched += slab->block_size;
  }
  if (++slab->live == slab->capacity) partial_slabs_[size_class].remove(*slab);
  used_ += slab->block_size;
  return block;
}

void Slabs::release(void* block, std::size_t size_class) {
  Chunk& chunk = Chunk::of(block);
  const auto offset = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(block) % Chunk::size);
  const std::size_t place = offset / slab_size;
  // Slabs of small blocks never grow.
  Slab& slab = chunk.slabs[size_class < largest_fine_size / 4 ? place : chunk.slab_start[place]];
  invariant(slab.live > 0 && slab.freed != offset, "a block is freed once");
  invariant(slab.size_class == size_class, "a block is freed with the size that it has");
  std::memcpy(block, &slab.freed, sizeof slab.freed);
  ASAN_POISON_MEMORY_REGION(block, slab.block_size);
  slab.freed = offset;
  used_ -= slab.block_size;
  if (slab.live-- == slab.capacity && !slab.draining) partial_slabs_[slab.size_class].push(slab);
  if (slab.live == 0) close_slab(chunk, slab);
}

[[gnu::noinline]] Slab* Slabs::open_slab(std::size_t size_class) {
  if (Slab* extended = extend_newest_slab(size_class)) return extended;
  Chunk* chunk = partial_chunks_.front();
  if (!chunk) {
    if (!(chunk = take_chunk())) return nullptr;
    partial_chunks_.push(*chunk);
  }
  const auto place = static_cast<std::size_t>(std::countr_zero(chunk->free_places));
  Slab& slab = chunk->slabs[place];
  slab = {.untouched = static_cast<std::uint32_t>(first_offset(place)),
          .block_size = static_cast<std::uint16_t>(size_classes.size_of(size_class)),
          .size_class = static_cast<std::uint8_t>(size_class)};
  take_place(*chunk, place, slab);
  return newest_slabs_[size_class] = &slab;
}

// All slabs of the class are full, or draining.
Slab* Slabs::extend_newest_slab(std::size_t size_class) {
  Slab* slab = newest_slabs_[size_class];
  if (!slab || slab->draining) return nullptr;
  Chunk& chunk = Chunk::of(slab);
  const std::size_t next = end_of(*slab);
  const std::size_t length = next - place_of(*slab);
  const std::size_t left_over = next * slab_size - slab->untouched;
  if (left_over <= length * largest_fine_size || length == max_places_per_slab) return nullptr;
  if (next == Chunk::places || !chunk.is_free(next)) return nullptr;
  take_place(chunk, next, *slab);
  return slab;
}

void Slabs::take_place(Chunk& chunk, std::size_t place, Slab& slab) {
  chunk.free_places &= ~(1U << place);
  if (chunk.free_places == 0) partial_chunks_.remove(chunk);
  chunk.slab_start[place] = static_cast<std::uint8_t>(place_of(slab));
  slab.capacity =
      static_cast<std::uint16_t>(((place + 1) * slab_size - first_offset(place_of(slab))) / slab.block_size);
  partial_slabs_[slab.size_class].push(slab);
}

[[gnu::noinline]] void Slabs::close_slab(Chunk& chunk, Slab& slab) {
  if (!chunk.draining) {
    partial_slabs_[slab.size_class].remove(slab);
    if (chunk.free_places == 0) partial_chunks_.push(chunk);
  }
  if (newest_slabs_[slab.size_class] == &slab) newest_slabs_[slab.size_class] = nullptr;
  for (std::size_t place = place_of(slab); place < end_of(slab); ++place) {
    remember_resident_bytes(chunk, place);
    chunk.free_places |= 1U << place;
  }
  if (chunk.free_places != Chunk::all_places) return;
  if (!std::exchange(chunk.draining, false)) partial_chunks_.remove(chunk);
  idle_.push(chunk);
  ++idle_count_;
}

Chunk* Slabs::take_chunk() {
  if (Chunk* chunk = idle_.front()) {
    idle_.remove(*chunk);
    --idle_count_;
    return chunk;
  }
  chunks_.reserve(std::bit_ceil(chunks_.size() + 1));
  Chunk* chunk = pages.map(chunks_.size());
  if (!chunk) return nullptr;
  ASAN_POISON_MEMORY_REGION(chunk + 1, Chunk::size - sizeof(Chunk));
  chunks_.push_back(chunk);
  return chunk;
}

void Slabs::give_back_idle_chunk() {
  Chunk* chunk = idle_.front();
  idle_.remove(*chunk);
  --idle_count_;
  chunks_.back()->index = chunk->index;
  chunks_[chunk->index] = chunks_.back();
  chunks_.pop_back();
  ASAN_UNPOISON_MEMORY_REGION(chunk, Chunk::size);
  ChunkPages::unmap(*chunk);
}

void Slabs::set_draining(Chunk& chunk, bool draining) {
  if (chunk.draining == draining || chunk.free_places == Chunk::all_places) return;
  chunk.draining = draining;
  if (chunk.free_places != 0) {
    if (draining) {
      partial_chunks_.remove(chunk);
    } else {
      partial_chunks_.push(chunk);
    }
  }
  for (Slab& slab : chunk.slabs) {
    slab.draining = draining;
    if (!has_room(slab)) continue;
    LinkedList<Slab>& list = partial_slabs_[slab.size_class];
    if (draining) {
      list.remove(slab);
    } else {
      list.push(slab);
    }
  }
}

}  // namespace aerie::store::heap
