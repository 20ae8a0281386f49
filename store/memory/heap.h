#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

// Small blocks come from Slabs, and big ones from LargeBlocks. reclaimer.h frees big values in steps, and
// drain.h and upkeep.h return memory to the system.
//
// The allocator of everything that the keyspace holds. Like malloc it is one for the process, but it
// rounds to 4 bytes while sizes are small, counts exactly, and can have its blocks moved so that freed
// memory goes back to the system. Only the thread that runs commands may use it.
//
// Whatever is allocated here must be reached by its owner's relocation, or it pins 2 MB of memory.
namespace aerie::store::heap {

// Throws std::bad_alloc. The block is aligned to the largest power of two that divides `size`: to at
// least 4, and to at most 16, or 64 if `size` is itself a power of two of up to 16 KB.
[[nodiscard]] void* allocate(std::size_t size);
// `size` is the size that was asked for, or any other that rounds to the same.
void release(void* block, std::size_t size) noexcept;
// Keeps the content, as far as it fits. On failure the block is untouched. Growing byte by byte takes
// amortised constant time.
[[nodiscard]] void* resize(void* block, std::size_t size, std::size_t new_size);
// The bytes that a block of this size really takes, all of which may be used.
std::size_t rounded(std::size_t size);

// Whether compaction is emptying the memory that this block lies in.
bool should_move(const void* block, std::size_t size);
// The block's new place if should_move(), and otherwise the block itself.
[[nodiscard]] void* relocate(void* block, std::size_t size);

// Blocks of more than this never move, and so can be pinned.
inline constexpr std::size_t largest_movable = std::size_t{16} * 1024;
// While the result lives, the block stays readable even if it is released, though used() then leaves it out.
// Its owner must neither change nor resize it meanwhile.
std::shared_ptr<const void> pin(const void* block);
bool is_pinned(const void* block);

// Bytes in use, which is what `maxmemory` limits.
std::size_t used();
// Counts memory that belongs to the data but comes from elsewhere.
void count_foreign(std::ptrdiff_t bytes);

}  // namespace aerie::store::heap
