#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/persistence/disk.h"
#include "store/keyspace/frozen.h"
#include "store/rdb/buffer.h"

namespace aerie {

struct SnapshotChunk {
  store::rdb::Buffer bytes;
  // Those of the bytes that were saved ahead of the walk, for a writer's sake.
  store::HeldBytes old_versions;
};

// A snapshot's bytes on their way to the disk. The worker writes them under a temporary name, adds the
// checksum, syncs the file, renames it and syncs its folder. If it does not get to the renaming, the
// temporary file goes and the old one stays.
class SnapshotFile {
 public:
  static constexpr std::string_view no_memory = "the system has no memory for it";

  struct Plan {
    std::string path;
    std::string temporary_path;
    bool has_checksum = true;
    bool writes_back_early = true;
    bool keeps_cache = false;
  };

  // `on_progress` is called whenever the worker has done something, and must not destroy this object.
  SnapshotFile(Disk disk, Plan plan, std::function<void()> on_progress);
  SnapshotFile(const SnapshotFile&) = delete;
  SnapshotFile& operator=(const SnapshotFile&) = delete;

  // These take the bytes, however many wait already, and leave nothing in their place.
  void write(SnapshotChunk& chunk);
  void write(std::deque<SnapshotChunk>& chunks) noexcept;
  // An empty buffer for the next chunk.
  store::rdb::Buffer spare_buffer();
  void finish();
  // Gives up, unless all has been written.
  void fail(const std::string& cause);

  bool takes_bytes() const { return stage_ == Stage::open; }
  // The bytes that the worker has yet to write.
  std::size_t backlog() const { return backlog_; }
  store::HeldBytes old_versions() const { return old_versions_; }
  std::uint64_t size() const { return size_; }
  std::uint64_t written() const { return size_ - backlog_; }
  bool has_failed() const { return !error_.empty(); }
  // Nothing is left with the worker, so the object may go.
  bool is_done() const { return stage_ == Stage::closed && unfinished_jobs_ == 0; }
  const std::string& error() const { return error_; }

 private:
  class Output;
  enum class Stage : std::uint8_t {
    open,
    finishing,  // Chunks are still queued.
    closed,
  };

  void submit(std::function<void()> job, std::function<void()> then = {});
  void submit_queued();
  void submit_chunk(SnapshotChunk& queued);
  void discard(std::deque<SnapshotChunk>& chunks) noexcept;

  Worker& worker_;
  // The worker's side.
  std::shared_ptr<Output> output_;
  std::function<void()> on_progress_;
  std::vector<store::rdb::Buffer> spare_buffers_;
  // The worker's own queue is short, and others use it too.
  std::deque<SnapshotChunk> queued_;
  std::size_t backlog_ = 0;
  store::HeldBytes old_versions_;
  std::size_t unfinished_jobs_ = 0;
  std::uint64_t size_ = 0;
  Stage stage_ = Stage::open;
  std::string error_;
};

}  // namespace aerie
