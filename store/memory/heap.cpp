#include "store/memory/heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "store/memory/large_blocks.h"
#include "store/memory/slabs.h"
#include "store/memory/upkeep.h"

namespace aerie::store::heap {
namespace {

// Enough for one small request to open a slab of every size. It is never touched, so it is not resident.
constexpr std::size_t reserve_size = std::size_t{16} * 1024 * 1024;
constexpr std::size_t largest_block = std::size_t{1} << 46;

Slabs small_blocks;
LargeBlocks large_blocks;
std::size_t foreign_bytes = 0;
std::size_t peak = 0;
void* reserve = nullptr;

void note_peak() { peak = std::max(peak, used()); }

void* map_untouched(std::size_t size) {
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return mapped == MAP_FAILED ? nullptr : mapped;
}

void* try_allocate(std::size_t size) {
  if (size <= largest_slab_block) return small_blocks.allocate(size_classes.index_of(size));
  return size <= largest_block ? large_blocks.allocate(LargeBlocks::rounded(size)) : nullptr;
}

[[gnu::cold]] void* allocate_in_need(std::size_t size) {
  while (give_back_some()) continue;
  void* block = try_allocate(size);
  if (!block && size < reserve_size && spend_reserve()) block = try_allocate(size);
  if (!block) throw std::bad_alloc();
  return block;
}

}  // namespace

Slabs& slabs() { return small_blocks; }

void* allocate(std::size_t size) {
  void* block = try_allocate(size);
  if (!block) block = allocate_in_need(size);
  note_peak();
  return block;
}

void release(void* block, std::size_t size) noexcept {
  if (size > largest_slab_block) return large_blocks.release(block, LargeBlocks::rounded(size));
  small_blocks.release(block, size_classes.index_of(size));
}

void* resize(void* block, std::size_t size, std::size_t new_size) {
  if (new_size > largest_block) throw std::bad_alloc();
  if (rounded(size) == rounded(new_size)) return block;
  if (size > largest_slab_block && new_size > size) {
    if (void* resized = large_blocks.resize(block, rounded(size), rounded(new_size))) {
      note_peak();
      return resized;
    }
  }
  void* resized = allocate(new_size);
  std::memcpy(resized, block, std::min(size, new_size));
  release(block, size);
  return resized;
}

std::size_t rounded(std::size_t size) {
  return size <= largest_slab_block ? size_classes.size_of(size_classes.index_of(size))
                                    : LargeBlocks::rounded(size);
}

bool should_move(const void* block, std::size_t size) {
  return size <= largest_slab_block && Chunk::of(block).draining;
}

void* relocate(void* block, std::size_t size) {
  if (!should_move(block, size)) return block;
  void* moved = try_allocate(size);
  if (!moved) return block;
  std::memcpy(moved, block, rounded(size));
  small_blocks.release(block, size_classes.index_of(size));
  return moved;
}

static_assert(largest_movable == largest_slab_block);

std::shared_ptr<const void> pin(const void* block) { return large_blocks.pin(const_cast<void*>(block)); }

bool is_pinned(const void* block) { return large_blocks.is_pinned(const_cast<void*>(block)); }

std::size_t used() { return small_blocks.used() + large_blocks.used() + foreign_bytes; }

void count_foreign(std::ptrdiff_t bytes) {
  foreign_bytes += static_cast<std::size_t>(bytes);
  note_peak();
}

std::size_t take_peak() { return std::exchange(peak, used()); }

Usage usage() {
  const std::size_t in_chunks = small_blocks.chunks().size() * Chunk::size;
  const std::size_t in_idle_chunks = small_blocks.idle_chunks() * Chunk::size;
  return {.used = used(),
          .held = in_chunks + large_blocks.used() + large_blocks.idle() + foreign_bytes,
          .scattered = in_chunks - in_idle_chunks - small_blocks.used(),
          .idle = in_idle_chunks + large_blocks.idle(),
          .foreign = foreign_bytes,
          .only_pinned = large_blocks.only_pinned()};
}

bool give_back_some() {
  if (small_blocks.idle_chunks() > 0) {
    small_blocks.give_back_idle_chunk();
  } else {
    large_blocks.give_back_some();
  }
  return small_blocks.idle_chunks() > 0 || large_blocks.idle() > 0;
}

void note_tick(std::size_t limit) {
  small_blocks.pages.set_limit(limit);
  small_blocks.pages.note_tick(small_blocks.chunks());
}

std::size_t absent_bytes() { return ChunkPages::absent_bytes(small_blocks.chunks()); }
bool can_trim() { return small_blocks.pages.can_trim(small_blocks.chunks()); }
bool trim_some() { return small_blocks.pages.trim_some(small_blocks.chunks()); }

void set_prefaulter(std::function<void(std::span<std::byte>)> prefault) {
  small_blocks.pages.set_prefaulter(std::move(prefault));
}

void populate(std::span<std::byte> memory) { madvise(memory.data(), memory.size(), MADV_POPULATE_WRITE); }

bool spend_reserve() { return reserve && munmap(std::exchange(reserve, nullptr), reserve_size) == 0; }

bool has_headroom(std::size_t extra) {
  if (!reserve && !(reserve = map_untouched(reserve_size))) return false;
  if (extra <= reserve_size / 4) return true;
  void* trial = map_untouched(extra);
  return trial && munmap(trial, extra) == 0;
}

}  // namespace aerie::store::heap
