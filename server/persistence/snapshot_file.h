#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/persistence/disk.h"
#include "store/rdb/buffer.h"

namespace aerie {

// A snapshot's bytes on their way to the disk. The worker writes them under a temporary name, adds the
// checksum, syncs the file, renames it and syncs its folder. If it does not get to the renaming, the
// temporary file goes and the old one stays.
class SnapshotFile {
 public:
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

  // Takes the bytes, and leaves an empty buffer in their place.
  void write(store::rdb::Buffer& bytes);
  void finish();
  // Gives up, unless finish() came first.
  void fail(const std::string& cause);

  bool takes_bytes() const { return !is_closed_; }
  // The bytes that the worker has yet to write.
  std::size_t backlog() const { return backlog_; }
  std::uint64_t size() const { return size_; }
  // Nothing is left with the worker, so the object may go.
  bool is_done() const { return is_closed_ && unfinished_jobs_ == 0; }
  const std::string& error() const { return error_; }

 private:
  class Output;

  void submit(std::function<void()> job, std::function<void()> then = {});

  Worker& worker_;
  // The worker's side.
  std::shared_ptr<Output> output_;
  std::function<void()> on_progress_;
  std::vector<store::rdb::Buffer> spare_buffers_;
  std::size_t backlog_ = 0;
  std::size_t unfinished_jobs_ = 0;
  std::uint64_t size_ = 0;
  bool is_closed_ = false;
  std::string error_;
};

}  // namespace aerie
