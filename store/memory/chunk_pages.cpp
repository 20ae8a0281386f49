#include "store/memory/chunk_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "store/memory/upkeep.h"

namespace aerie::store::heap {
namespace {

constexpr std::size_t chunks_without_huge_pages = 4;
// From 256 MB on, what huge pages leave unused is about one part in a hundred.
constexpr std::size_t chunks_of_big_heap = 128;
constexpr std::size_t ticks_until_rest = 2;
// Less than this, in one chunk, is not worth its huge page.
constexpr std::size_t min_worth_trimming = Chunk::size / 32;
constexpr std::size_t small_page = 4096;

std::byte* map_aligned(bool huge) {
  void* mapped = mmap(nullptr, 2 * Chunk::size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  // The highest aligned place adjoins the chunk mapped before, so the kernel merges their mappings.
  auto* start = static_cast<std::byte*>(mapped);
  auto* chunk = reinterpret_cast<std::byte*>(&Chunk::of(start + Chunk::size));
  const auto lead = static_cast<std::size_t>(chunk - start);
  munmap(start, lead);
  if (lead < Chunk::size) munmap(chunk + Chunk::size, Chunk::size - lead);
  madvise(chunk, Chunk::size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return chunk;
}

// The whole pages at the start of a place that blocks, or the header, have reached.
std::size_t reached_bytes(const Chunk& chunk, std::size_t place) {
  const std::size_t start = place * slab_size;
  const std::size_t end =
      chunk.is_free(place) ? sizeof(Chunk) : chunk.slabs[chunk.slab_start[place]].untouched;
  return (std::clamp(end, start, start + slab_size) - start + small_page - 1) / small_page * small_page;
}

std::size_t unused_bytes(const Chunk& chunk) {
  std::size_t bytes = 0;
  for (std::size_t place = 0; place < Chunk::places; ++place)
    bytes +=
        chunk.resident[place] - std::min<std::size_t>(chunk.resident[place], reached_bytes(chunk, place));
  return bytes;
}

bool is_nearly_full(const Chunk& chunk) {
  std::size_t reached = 0;
  for (std::size_t place = 0; place < Chunk::places; ++place) reached += reached_bytes(chunk, place);
  return Chunk::size - reached < min_worth_trimming / 2;
}

// The kernel collapses the pages in its own time.
void allow_huge_page(Chunk& chunk) {
  madvise(chunk.start(), Chunk::size, MADV_HUGEPAGE);
  chunk.is_huge_page = true;
  chunk.resident.fill(slab_size);
}

void drop_unused_pages(Chunk& chunk) {
  if (std::exchange(chunk.is_huge_page, false)) {
    madvise(chunk.start(), Chunk::size, MADV_NOHUGEPAGE);
    // This splits the huge page. Without it, dropped parts would stay allocated until memory ran short.
    madvise(chunk.start(), Chunk::size / 2, MADV_COLD);
  }
  for (std::size_t place = 0; place < Chunk::places; ++place) {
    const std::size_t reached = reached_bytes(chunk, place);
    if (std::exchange(chunk.resident[place], 0) > reached)
      drop_pages({chunk.start() + place * slab_size + reached, slab_size - reached});
  }
}

// Null if no chunk is worth it, or all together waste less than one part in 512.
Chunk* most_wasteful(ChunkPages::Chunks chunks) {
  Chunk* worst = nullptr;
  std::size_t most = min_worth_trimming - 1;
  std::size_t total = 0;
  for (Chunk* chunk : chunks) {
    const std::size_t unused = unused_bytes(*chunk);
    total += unused;
    if (unused <= most) continue;
    worst = chunk;
    most = unused;
  }
  return total > chunks.size() * Chunk::size / 512 ? worst : nullptr;
}

}  // namespace

bool ChunkPages::grows_fast(std::size_t chunk_count) const {
  return ticks_since_growth_ < ticks_until_rest && (limit_ == 0 || chunk_count * Chunk::size < limit_ / 2);
}

Chunk* ChunkPages::map(std::size_t others) {
  const bool is_big = others >= chunks_of_big_heap;
  const bool is_huge_page = spare_ || is_big;
  std::byte* memory = spare_ ? std::exchange(spare_, nullptr) : map_aligned(is_huge_page);
  if (!memory) return nullptr;
  auto* chunk = new (memory) Chunk{.index = others, .is_huge_page = is_huge_page};
  if (is_huge_page) chunk->resident.fill(slab_size);
  may_have_small_pages_ |= !is_huge_page;

  const bool needs_spare = is_big || (grows_fast(others) && others + 1 >= chunks_without_huge_pages);
  ticks_since_growth_ = 0;
  if (needs_spare && prefault_ && (spare_ = map_aligned(true))) prefault_({spare_, Chunk::size});
  return chunk;
}

void ChunkPages::unmap(Chunk& chunk) { munmap(&chunk, Chunk::size); }

void ChunkPages::note_tick(Chunks chunks) {
  ++ticks_since_growth_;
  if (chunks.size() < chunks_without_huge_pages || !std::exchange(may_have_small_pages_, false)) return;
  for (Chunk* chunk : chunks) {
    if (chunk->is_huge_page) continue;
    if (chunks.size() >= chunks_of_big_heap || is_nearly_full(*chunk)) {
      allow_huge_page(*chunk);
    } else {
      may_have_small_pages_ = true;
    }
  }
}

bool ChunkPages::may_trim(Chunks chunks) const {
  return !grows_fast(chunks.size()) && chunks.size() < chunks_of_big_heap;
}

bool ChunkPages::can_trim(Chunks chunks) const {
  return may_trim(chunks) && (spare_ || most_wasteful(chunks));
}

std::size_t ChunkPages::absent_bytes(Chunks chunks) {
  if (chunks.size() >= chunks_of_big_heap) return 0;
  std::size_t bytes = 0;
  for (const Chunk* chunk : chunks) {
    for (std::size_t place = 0; place < Chunk::places && chunk->free_places != Chunk::all_places; ++place)
      bytes += slab_size - std::max<std::size_t>(chunk->resident[place], reached_bytes(*chunk, place));
  }
  return bytes;
}

bool ChunkPages::trim_some(Chunks chunks) {
  if (!may_trim(chunks)) return false;
  if (spare_) {
    munmap(std::exchange(spare_, nullptr), Chunk::size);
    return true;
  }
  Chunk* chunk = most_wasteful(chunks);
  if (!chunk) return false;
  drop_unused_pages(*chunk);
  may_have_small_pages_ = true;
  return true;
}

void remember_resident_bytes(Chunk& chunk, std::size_t place) {
  chunk.resident[place] =
      std::max(chunk.resident[place], static_cast<std::uint32_t>(reached_bytes(chunk, place)));
}

}  // namespace aerie::store::heap
