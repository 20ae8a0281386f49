#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <utility>

#include "store/memory/chunk.h"

namespace aerie::store::heap {

// Gets chunks from the system, and chooses the size of their pages. A huge page makes look-ups faster, but
// all of it is resident, which a small heap would notice. So until the heap is big, a chunk starts as a huge
// page only during fast growth, loses its unused pages when that ends, and may become one once it is full.
class ChunkPages {
 public:
  using Chunks = std::span<Chunk* const>;

  // Null if the system has no memory. `others` is how many chunks there are.
  Chunk* map(std::size_t others);
  static void unmap(Chunk& chunk);

  void note_tick(Chunks chunks);
  // Gives back some resident pages that hold nothing. False once too few are left to matter.
  bool trim_some(Chunks chunks);
  bool can_trim(Chunks chunks) const;
  // In chunks that are in use.
  static std::size_t absent_bytes(Chunks chunks);

  // Past half of this, a small heap is kept as if it had stopped growing. 0 is none.
  void set_limit(std::size_t bytes) { limit_ = bytes; }
  void set_prefaulter(std::function<void(std::span<std::byte>)> prefault) { prefault_ = std::move(prefault); }

 private:
  bool grows_fast(std::size_t chunk_count) const;
  bool may_trim(Chunks chunks) const;

  // A huge page that another thread is faulting in, to be the next chunk.
  std::byte* spare_ = nullptr;
  std::function<void(std::span<std::byte>)> prefault_;
  std::size_t limit_ = 0;
  std::size_t ticks_since_growth_ = 0;
  bool may_have_small_pages_ = false;
};

// For a place whose slab is about to close.
void remember_resident_bytes(Chunk& chunk, std::size_t place);

}  // namespace aerie::store::heap
