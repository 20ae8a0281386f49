#include "server/persistence/snapshot_sink.h"

#include <memory>
#include <new>
#include <utility>

#include "base/units.h"
#include "store/memory/tidying.h"

namespace aerie {

using store::rdb::Buffer;

void SnapshotSink::write(SnapshotChunk& chunk) {
  SnapshotChunk taken = std::exchange(chunk, {});
  if (!takes_bytes() || taken.bytes.empty()) return;
  const SnapshotChunk& queued = queued_.emplace_back(std::move(taken));
  backlog_ += queued.bytes.size();
  size_ += queued.bytes.size();
  old_versions_ += queued.old_versions;
  on_queued();
}

void SnapshotSink::write(std::deque<SnapshotChunk>& chunks) noexcept {
  try {
    for (; takes_bytes() && !chunks.empty(); chunks.pop_front()) write(chunks.front());
  } catch (const std::bad_alloc&) {
    fail(std::string(no_memory));
  }
  discard(chunks);
}

Buffer SnapshotSink::spare_buffer() {
  Buffer buffer;
  if (spare_buffers_.empty()) {
    // Growing it step by step would remap it, which waits for every core that the process has run on.
    buffer.reserve_tail(384 * kibibyte);
  } else {
    buffer = std::move(spare_buffers_.back());
    spare_buffers_.pop_back();
  }
  return buffer;
}

// Freeing a long queue would be a pause, so the worker does it.
void SnapshotSink::discard(std::deque<SnapshotChunk>& chunks) noexcept {
  if (chunks.empty()) return;
  store::if_memory_allows([&] {
    const auto garbage = std::make_shared<std::deque<SnapshotChunk>>();
    garbage->swap(chunks);
    worker_.submit([garbage] { garbage->clear(); }, {});
  });
  chunks.clear();
}

void SnapshotSink::retire(SnapshotChunk& chunk) {
  constexpr std::size_t max_spare_buffers = 20;
  backlog_ -= chunk.bytes.size();
  old_versions_ -= chunk.old_versions;
  chunk.bytes.clear();
  // New memory would cost a page fault for every 4 KB.
  if (chunk.bytes.capacity() <= mebibyte && spare_buffers_.size() < max_spare_buffers)
    spare_buffers_.push_back(std::move(chunk.bytes));
}

}  // namespace aerie
