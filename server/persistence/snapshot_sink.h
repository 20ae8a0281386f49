#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "server/persistence/disk.h"
#include "store/memory/held_bytes.h"
#include "store/rdb/buffer.h"

namespace aerie {

struct SnapshotChunk {
  store::rdb::Buffer bytes;
  // Those of the bytes that were saved ahead of the walk, for a writer's sake.
  store::HeldBytes old_versions;
};

// Where a snapshot's bytes go: a SnapshotFile, or a SnapshotPipe to replicas' sockets. It queues all that it
// is given, and the walk pauses while that is much.
class SnapshotSink {
 public:
  static constexpr std::string_view no_memory = "the system has no memory for it";

  explicit SnapshotSink(Worker& worker) : worker_(worker) {}
  SnapshotSink(const SnapshotSink&) = delete;
  SnapshotSink& operator=(const SnapshotSink&) = delete;
  virtual ~SnapshotSink() = default;

  // These take the bytes, however many wait already, and leave nothing in their place.
  void write(SnapshotChunk& chunk);
  void write(std::deque<SnapshotChunk>& chunks) noexcept;
  // An empty buffer for the next chunk.
  store::rdb::Buffer spare_buffer();
  // All has been written. The sink adds the checksum.
  virtual void finish() = 0;
  // Gives up, unless all has been passed on.
  virtual void fail(const std::string& cause) = 0;
  // It has no more to do, having succeeded or failed.
  virtual bool is_done() const = 0;

  bool takes_bytes() const { return stage_ == Stage::open; }
  // The bytes that it has yet to pass on.
  std::size_t backlog() const { return backlog_; }
  store::HeldBytes old_versions() const { return old_versions_; }
  std::uint64_t size() const { return size_; }
  std::uint64_t written() const { return size_ - backlog_; }
  bool has_failed() const { return !error_.empty(); }
  const std::string& error() const { return error_; }

  // Called whenever it has passed something on, or has failed by itself. It must not destroy this object.
  std::function<void()> on_progress = [] {};

 protected:
  enum class Stage : std::uint8_t {
    open,
    finishing,  // Chunks are still queued.
    closed,
  };

  virtual void on_queued() = 0;
  // For a chunk that has been passed on.
  void retire(SnapshotChunk& chunk);
  void discard(std::deque<SnapshotChunk>& chunks) noexcept;

  Worker& worker_;
  std::deque<SnapshotChunk> queued_;
  std::uint64_t size_ = 0;
  Stage stage_ = Stage::open;
  std::string error_;

 private:
  std::vector<store::rdb::Buffer> spare_buffers_;
  std::size_t backlog_ = 0;
  store::HeldBytes old_versions_;
};

}  // namespace aerie
