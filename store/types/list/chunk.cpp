#include "store/types/list/chunk.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "store/compression/zstd.h"
#include "store/memory/tidying.h"
#include "store/types/list/frozen.h"

namespace aerie::store {

namespace {

using FrameSize = std::uint32_t;

std::string_view frame_of(const ListChunk& chunk) {
  return {chunk.data + sizeof(FrameSize), load<FrameSize>(chunk.data)};
}

}  // namespace

ListRun ListChunk::decompressed(TextBuffer& buffer) const {
  const std::span<char> bytes = buffer.room(size());
  zstd::Decompressor().decompress(frame_of(*this), bytes);
  return {{bytes.data(), bytes.size()}, count};
}

// Delegating makes the destructor run if a copy fails halfway.
ChunkRing::ChunkRing(const ChunkRing& other) : ChunkRing() {
  resize_slots(other.size_);
  for (; size_ < other.size_; ++size_) {
    ListChunk chunk = other[size_];
    if (chunk.is_compressed()) {
      fill_compressed(chunk, frame_of(chunk));
    } else {
      fill(chunk, chunk.run(), 0, End::back, 0);
    }
    slots_[size_] = chunk;
  }
}

ChunkRing::ChunkRing(ChunkRing&& other) noexcept
    : slots_(std::move(other.slots_)),
      head_(other.head_),
      size_(std::exchange(other.size_, 0)),
      block_bytes_(std::exchange(other.block_bytes_, 0)),
      generation_(other.generation_) {}

[[gnu::noinline]] void ChunkRing::before_slot_changes(std::size_t slot) noexcept {
  view_->before_slot_changes(slot);
}

[[gnu::noinline]] void ChunkRing::copy_block(ListChunk& chunk) noexcept {
  view_->attempt([&] { reallocate(chunk, chunk.spare(End::back), End::back, chunk.spare(End::front)); });
}

void ChunkRing::fill(ListChunk& chunk, ListRun run, std::size_t spare, End side, std::size_t other_spare) {
  const std::size_t size = run.bytes.size();
  const std::size_t capacity = heap::rounded(size + spare + other_spare);
  chunk.data = static_cast<char*>(heap::allocate(capacity));
  chunk.capacity = capacity;
  chunk.begin = side == End::front ? capacity - size - other_spare : other_spare;
  chunk.end = chunk.begin + size;
  chunk.count = static_cast<std::uint32_t>(run.count);
  chunk.generation = generation_;
  copy_bytes(chunk.data + chunk.begin, run.bytes);
  block_bytes_ += capacity;
}

void ChunkRing::fill_compressed(ListChunk& chunk, std::string_view frame) {
  const std::size_t capacity = heap::rounded(sizeof(FrameSize) + frame.size());
  chunk.data = static_cast<char*>(heap::allocate(capacity));
  chunk.capacity = capacity;
  chunk.end -= std::exchange(chunk.begin, 0);
  chunk.generation = generation_;
  put(chunk.data, static_cast<FrameSize>(frame.size()));
  copy_bytes(chunk.data + sizeof(FrameSize), frame);
  block_bytes_ += capacity;
}

void ChunkRing::compress(std::size_t index) noexcept {
  // One huge item would be a pause, now and at each read.
  constexpr std::size_t max_size = std::size_t{1024} * 1024;
  ListChunk old = std::as_const(*this)[index];
  if (old.is_compressed() || old.size() > max_size) return;
  if_memory_allows([&] {
    static zstd::Compressor compressor;
    const std::string_view frame = compressor.compress(old.run().bytes, zstd::Encoding(zstd::Level::fast));
    if (heap::rounded(sizeof(FrameSize) + frame.size()) >= old.size()) return;
    fill_compressed((*this)[index], frame);
    vacate(old, Cause::change);
  });
}

ListChunk& ChunkRing::insert(std::size_t index, ListRun run, std::size_t spare, End side) {
  if (size_ == slots_.size()) resize_slots(size_ + 1);
  ListChunk chunk;
  fill(chunk, run, spare, side, 0);
  ChunkRing& ring = *this;
  if (2 * index < size_) {
    --head_;
    for (std::size_t i = 0; i < index; ++i) ring[i] = ring[i + 1];
  } else {
    for (std::size_t i = size_; i > index; --i) ring[i] = ring[i - 1];
  }
  ++size_;
  return ring[index] = chunk;
}

void ChunkRing::reallocate(ListChunk& chunk, std::size_t spare, End side, std::size_t other_spare) {
  ListChunk old = chunk;
  TextBuffer buffer;
  fill(chunk, old.run(buffer), spare, side, other_spare);
  vacate(old, Cause::change);
}

void ChunkRing::vacate(ListChunk& chunk, Cause cause) noexcept {
  if (chunk.data && !(is_shared(chunk) && view_->take_block(chunk, cause)))
    heap::release(chunk.data, chunk.capacity);
  block_bytes_ -= chunk.capacity;
  chunk = {};
}

void ChunkRing::erase(std::size_t index, std::size_t count) noexcept {
  for (std::size_t i = 0; i < count; ++i) vacate((*this)[index + i]);
  close_up(index, count);
}

void ChunkRing::extract(std::size_t index, std::size_t count, ChunkRing& part) {
  part.resize_slots(count);
  for (; part.size_ < count; ++part.size_) {
    part.block_bytes_ += (part[part.size_] = std::as_const(*this)[index + part.size_]).capacity;
  }
  block_bytes_ -= part.block_bytes_;
  close_up(index, count);
}

void ChunkRing::close_up(std::size_t index, std::size_t count) noexcept {
  if (count == 0) return;
  ChunkRing& ring = *this;
  size_ -= count;
  if (2 * index < size_) {
    for (std::size_t i = index; i-- > 0;) ring[i + count] = ring[i];
    head_ += count;
  } else {
    for (std::size_t i = index; i < size_; ++i) ring[i] = ring[i + count];
  }
}

void ChunkRing::shrink_if_sparse() {
  if (size_ > 0 && 8 * size_ <= slots_.size()) resize_slots(2 * size_);
}

void ChunkRing::resize_slots(std::size_t count) {
  Block<ListChunk> slots(std::bit_ceil(std::max<std::size_t>(count, 2)));
  for (std::size_t i = 0; i < size_; ++i) slots[i] = std::as_const(*this)[i];
  if (view_) view_->take_slots(slots_);
  slots_ = std::move(slots);
  head_ = 0;
}

}  // namespace aerie::store
