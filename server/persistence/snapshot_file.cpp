#include "server/persistence/snapshot_file.h"

#include <algorithm>
#include <utility>

#include "server/config/settings.h"
#include "store/rdb/crc64.h"
#include "store/rdb/writer.h"

namespace aerie {

using store::rdb::Buffer;

class SnapshotFile::Output {
 public:
  Output(FileSystem& files, Plan plan) : files_(files), plan_(std::move(plan)) {}

  // Nothing more is done once a step has failed, though the loop may not have heard yet.
  void run(const std::function<void()>& step) try {
    if (!has_failed_) step();
  } catch (...) {
    discard();
    throw;
  }

  void create() { file_ = files_.open(plan_.temporary_path, FileSystem::Mode::create); }

  void append(std::string_view bytes) {
    if (plan_.has_checksum) checksum_ = store::rdb::crc64(checksum_, bytes);
    file_->write(size_, bytes);
    const std::uint64_t before = std::exchange(size_, size_ + bytes.size());
    if (plan_.writes_back_early && before / writeback_interval != size_ / writeback_interval) write_back();
  }

  void install() {
    Buffer trailer;
    store::rdb::write_checksum(trailer, checksum_);
    file_->write(size_, trailer.view());
    file_->sync();
    if (!plan_.keeps_cache) file_->drop_cache(0, size_ + trailer.size());
    file_.reset();
    files_.rename(plan_.temporary_path, plan_.path);
    files_.sync_folder(folder_of(plan_.path));
  }

  void discard() {
    has_failed_ = true;
    file_.reset();
    try_to_remove(files_, plan_.temporary_path);
  }

 private:
  static constexpr ByteCount writeback_interval = 4 * mebibyte;

  void write_back() {
    // Only what has reached the disk can leave the cache, so that follows at a distance.
    constexpr ByteCount lag = 8 * writeback_interval;
    file_->start_writeback();
    if (plan_.keeps_cache || size_ < lag) return;
    const std::uint64_t end = (size_ - lag) / writeback_interval * writeback_interval;
    file_->drop_cache(cached_from_, end - cached_from_);
    cached_from_ = end;
  }

  FileSystem& files_;
  Plan plan_;
  std::shared_ptr<File> file_;
  std::uint64_t size_ = 0;
  std::uint64_t cached_from_ = 0;
  std::uint64_t checksum_ = 0;
  bool has_failed_ = false;
};

SnapshotFile::SnapshotFile(Disk disk, Plan plan)
    : SnapshotSink(disk.worker), output_(std::make_shared<Output>(disk.files, std::move(plan))) {
  submit([output = output_] { output->create(); });
}

void SnapshotFile::submit(std::function<void()> job, std::function<void()> then) {
  worker_.submit([output = output_, job = std::move(job)] { output->run(job); },
                 [this, then = std::move(then)](const std::string& error) {
                   --unfinished_jobs_;
                   if (then) then();
                   if (error.empty()) {
                     submit_queued();
                   } else {
                     stage_ = Stage::closed;
                     if (error_.empty()) error_ = error;
                     discard(queued_);
                   }
                   on_progress();
                 });
  ++unfinished_jobs_;
}

void SnapshotFile::submit_queued() try {
  // Enough to keep the worker busy through a long turn of the loop.
  constexpr std::size_t max_jobs = 32;
  for (; !queued_.empty() && unfinished_jobs_ < max_jobs; queued_.pop_front()) submit_chunk(queued_.front());
  if (stage_ != Stage::finishing || backlog() > 0) return;
  submit([output = output_] { output->install(); });
  size_ += sizeof(std::uint64_t);
  stage_ = Stage::closed;
} catch (const std::bad_alloc&) {
  fail(std::string(no_memory));
}

void SnapshotFile::submit_chunk(SnapshotChunk& queued) {
  const auto chunk = std::make_shared<SnapshotChunk>(std::move(queued));
  submit([output = output_, chunk] { output->append(chunk->bytes.view()); },
         [this, chunk] { retire(*chunk); });
}

void SnapshotFile::finish() {
  if (stage_ != Stage::open) return;
  stage_ = Stage::finishing;
  submit_queued();
}

void SnapshotFile::fail(const std::string& cause) {
  if (std::exchange(stage_, Stage::closed) == Stage::closed) return;
  error_ = cause;
  discard(queued_);
  submit([output = output_] { output->discard(); });
}

}  // namespace aerie
