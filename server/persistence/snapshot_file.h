#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "server/persistence/disk.h"
#include "server/persistence/snapshot_sink.h"

namespace aerie {

// A snapshot's bytes on their way to the disk. The worker writes them under a temporary name, adds the
// checksum, syncs the file, renames it and syncs its folder. If it does not get to the renaming, the
// temporary file goes and the old one stays.
class SnapshotFile final : public SnapshotSink {
 public:
  struct Plan {
    std::string path;
    std::string temporary_path;
    bool has_checksum = true;
    bool writes_back_early = true;
    bool keeps_cache = false;
  };

  SnapshotFile(Disk disk, Plan plan);

  void finish() override;
  void fail(const std::string& cause) override;
  bool is_done() const override { return stage_ == Stage::closed && unfinished_jobs_ == 0; }

 private:
  class Output;

  void on_queued() override { submit_queued(); }
  void submit(std::function<void()> job, std::function<void()> then = {});
  void submit_queued();
  void submit_chunk(SnapshotChunk& queued);

  // The worker's side.
  std::shared_ptr<Output> output_;
  // The worker's own queue is short, and others use it too.
  std::size_t unfinished_jobs_ = 0;
};

}  // namespace aerie
