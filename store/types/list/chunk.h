#pragma once

#include <cstddef>
#include <cstdint>

#include "store/compression/text_buffer.h"
#include "store/keyspace/frozen.h"
#include "store/memory/block.h"
#include "store/types/list/run.h"

namespace aerie::store {

class FrozenList;

// A run in a block of the heap, with room on both sides:
//
//   | room | run | room |
//   ^data  ^begin ^end  ^capacity
//
// A compressed one, which must be expanded before any change, has | size (4) | zstd frame | in its block.
// `begin` is then 0, and `end` the size of the run, which is more than `capacity`.
//
// It is plain data, so that a ring of them moves as bytes. The ring frees the blocks.
struct ListChunk {
  bool is_compressed() const { return end > capacity; }
  // For one that is not.
  ListRun run() const { return {{data + begin, size()}, count}; }
  ListRun run(TextBuffer& buffer) const { return is_compressed() ? decompressed(buffer) : run(); }
  ListRun decompressed(TextBuffer& buffer) const;
  std::size_t size() const { return end - begin; }
  std::size_t spare(End side) const { return side == End::front ? begin : capacity - end; }

  // There must be room.
  void push(End side, const ListItem& item) {
    if (side == End::front) {
      const auto after = static_cast<std::uint8_t>(data[begin]);
      begin -= item.size();
      item.write(data + begin, 0, after);
      --first;
    } else {
      item.write(data + end - 1, static_cast<std::uint8_t>(data[end - 1]), 0);
      end += item.size();
    }
    ++count;
  }
  void drop(End side, std::size_t dropped) {
    const RunGap gap = run().gap_at(side == End::front ? dropped : count - dropped);
    const auto link = static_cast<std::size_t>(gap.link - data);
    if (side == End::front) {
      data[link] = static_cast<char>(gap.after());
      begin = link;
      first += static_cast<std::int64_t>(dropped);
    } else {
      data[link] = static_cast<char>(gap.before);
      end = link + 1;
    }
    count -= dropped;
  }
  std::int64_t past_last() const { return first + static_cast<std::int64_t>(count); }

  char* data = nullptr;
  std::size_t capacity = 0;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::uint32_t count = 0;
  // The ring's, when the block was made. An older block is shared with the ring's frozen view, if it has one.
  std::uint32_t generation = 0;
  // The number of its first item. A list numbers its items in order, starting anywhere.
  std::int64_t first = 0;
};

// A deque of chunks, which owns and counts their blocks. What throws has changed nothing.
class ChunkRing {
 public:
  ChunkRing() = default;
  ChunkRing(const ChunkRing& other);
  ChunkRing(ChunkRing&& other) noexcept;
  ~ChunkRing() { erase(0, size_); }

  std::size_t size() const { return size_; }
  std::size_t memory() const { return slots_.memory() + block_bytes_; }
  // For changing a chunk's record. Before its bytes change, it also needs unshare().
  ListChunk& operator[](std::size_t index) {
    const std::size_t slot = (head_ + index) & (slots_.size() - 1);
    if (view_) [[unlikely]]
      before_slot_changes(slot);
    return slots_[slot];
  }
  const ListChunk& operator[](std::size_t index) const {
    return slots_[(head_ + index) & (slots_.size() - 1)];
  }
  std::size_t index_of(End side) const { return side == End::front ? 0 : size_ - 1; }

  bool is_shared(const ListChunk& chunk) const { return view_ && chunk.generation != generation_; }
  ListChunk& unshare(ListChunk& chunk) noexcept {
    if (is_shared(chunk)) [[unlikely]]
      copy_block(chunk);
    return chunk;
  }
  FrozenList* view() const { return view_; }

  // Adds a chunk with a copy of the run, and at least `spare` bytes of room, all on one side.
  ListChunk& insert(std::size_t index, ListRun run, std::size_t spare = 0, End side = End::back);
  // Moves a chunk's run to a new block, with at least `spare` on one side and `other_spare` on the other.
  void reallocate(ListChunk& chunk, std::size_t spare, End side = End::back, std::size_t other_spare = 0);
  // It stays as it is if that gains nothing, or if there is no memory.
  void compress(std::size_t index) noexcept;
  // Gives the chunk, which is then not compressed.
  ListChunk& expand(std::size_t index) {
    ListChunk& chunk = (*this)[index];
    if (chunk.is_compressed()) [[unlikely]]
      reallocate(chunk, 0);
    return chunk;
  }
  // Frees a chunk's block, which leaves it vacant.
  void vacate(ListChunk& chunk, Cause cause = Cause::deletion) noexcept;
  // These shift the shorter side.
  void erase(std::size_t index, std::size_t count) noexcept;
  void extract(std::size_t index, std::size_t count, ChunkRing& part);

  void shrink_if_sparse();
  void relocate_slots() { slots_.relocate(); }

 private:
  friend class FrozenList;

  void before_slot_changes(std::size_t slot) noexcept;
  void copy_block(ListChunk& chunk) noexcept;
  void resize_slots(std::size_t count);
  void close_up(std::size_t index, std::size_t count) noexcept;
  void fill_compressed(ListChunk& chunk, std::string_view frame);
  void fill(ListChunk& chunk, ListRun run, std::size_t spare, End side, std::size_t other_spare);

  // A power of two of them.
  Block<ListChunk> slots_;
  std::size_t head_ = 0;
  std::size_t size_ = 0;
  std::size_t block_bytes_ = 0;
  FrozenList* view_ = nullptr;
  // How many views it has had.
  std::uint32_t generation_ = 0;
};

}  // namespace aerie::store
