#include "store/memory/slabs.h"

#include <sys/mman.h>

#include <bit>
#include <cstring>
#include <new>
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

// A small server would pay more for half-used huge pages than it gains from them.
constexpr std::size_t chunks_without_huge_pages = 4;

std::byte* map_chunk(bool huge) {
  void* mapped = mmap(nullptr, 2 * Chunk::size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  // The highest aligned place adjoins the chunk mapped before, so the kernel merges their mappings.
  auto* start = static_cast<std::byte*>(mapped);
  auto* chunk = reinterpret_cast<std::byte*>(&Chunk::of(start + Chunk::size));
  const auto lead = static_cast<std::size_t>(chunk - start);
  munmap(start, lead);
  if (lead < Chunk::size) munmap(chunk + Chunk::size, Chunk::size - lead);
  if (huge) madvise(chunk, Chunk::size, MADV_HUGEPAGE);
  return chunk;
}

bool has_room(const Slab& slab) { return slab.live > 0 && slab.live < slab.capacity; }

}  // namespace

std::size_t Chunk::live_bytes() const {
  std::size_t bytes = 0;
  for (const Slab& slab : slabs) bytes += std::size_t{slab.live} * slab.block_size;
  return bytes;
}

void* Slabs::allocate(std::size_t size_class) {
  Slab* slab = partial_slabs_[size_class].front();
  if (!slab && !(slab = open_slab(size_class))) return nullptr;
  const std::uint32_t offset = slab->freed != 0 ? slab->freed : slab->untouched;
  std::byte* block = reinterpret_cast<std::byte*>(&Chunk::of(slab)) + offset;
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
  Slab& slab = chunk.slabs[offset / slab_size];
  invariant(slab.live > 0 && slab.freed != offset, "a block is freed once");
  invariant(slab.size_class == size_class, "a block is freed with the size that it has");
  std::memcpy(block, &slab.freed, sizeof slab.freed);
  ASAN_POISON_MEMORY_REGION(block, slab.block_size);
  slab.freed = offset;
  used_ -= slab.block_size;
  if (slab.live-- == slab.capacity && !slab.draining) partial_slabs_[slab.size_class].push(slab);
  if (slab.live == 0) close_slab(chunk, slab);
}

Slab* Slabs::open_slab(std::size_t size_class) {
  Chunk* chunk = partial_chunks_.front();
  if (!chunk) {
    if (!(chunk = take_chunk())) return nullptr;
    partial_chunks_.push(*chunk);
  }
  const auto index = static_cast<std::size_t>(std::countr_zero(chunk->free_slabs));
  chunk->free_slabs &= chunk->free_slabs - 1;
  if (chunk->free_slabs == 0) partial_chunks_.remove(*chunk);

  const std::size_t start = index == 0 ? sizeof(Chunk) : index * slab_size;
  const std::size_t block_size = size_classes.size_of(size_class);
  Slab& slab = chunk->slabs[index];
  slab = {.untouched = static_cast<std::uint32_t>(start),
          .capacity = static_cast<std::uint16_t>(((index + 1) * slab_size - start) / block_size),
          .block_size = static_cast<std::uint16_t>(block_size),
          .size_class = static_cast<std::uint8_t>(size_class)};
  partial_slabs_[size_class].push(slab);
  return &slab;
}

void Slabs::close_slab(Chunk& chunk, Slab& slab) {
  if (!chunk.draining) {
    partial_slabs_[slab.size_class].remove(slab);
    if (chunk.free_slabs == 0) partial_chunks_.push(chunk);
  }
  chunk.free_slabs |= 1U << (&slab - chunk.slabs.data());
  if (chunk.free_slabs != Chunk::all_slabs) return;
  if (!std::exchange(chunk.draining, false)) partial_chunks_.remove(chunk);
  idle_.push(chunk);
  ++idle_count_;
}

bool Slabs::needs_huge_pages() const { return chunks_.size() >= chunks_without_huge_pages; }

Chunk* Slabs::take_chunk() {
  if (Chunk* chunk = idle_.front()) {
    idle_.remove(*chunk);
    --idle_count_;
    return chunk;
  }
  chunks_.reserve(std::bit_ceil(chunks_.size() + 1));
  std::byte* memory = spare_ ? std::exchange(spare_, nullptr) : map_chunk(needs_huge_pages());
  if (!memory) return nullptr;
  auto* chunk = new (memory) Chunk{.index = chunks_.size()};
  ASAN_POISON_MEMORY_REGION(chunk + 1, Chunk::size - sizeof(Chunk));
  chunks_.push_back(chunk);
  if (needs_huge_pages() && prefault_ && (spare_ = map_chunk(true))) prefault_({spare_, Chunk::size});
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
  munmap(chunk, Chunk::size);
  if (spare_ && !needs_huge_pages()) munmap(std::exchange(spare_, nullptr), Chunk::size);
}

void Slabs::set_draining(Chunk& chunk, bool draining) {
  if (chunk.draining == draining || chunk.free_slabs == Chunk::all_slabs) return;
  chunk.draining = draining;
  if (chunk.free_slabs != 0) {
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
