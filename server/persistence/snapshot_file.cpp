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

SnapshotFile::SnapshotFile(Disk disk, Plan plan, std::function<void()> on_progress)
    : worker_(disk.worker),
      output_(std::make_shared<Output>(disk.files, std::move(plan))),
      on_progress_(std::move(on_progress)) {
  submit([output = output_] { output->create(); });
}

void SnapshotFile::submit(std::function<void()> job, std::function<void()> then) {
  worker_.submit([output = output_, job = std::move(job)] { output->run(job); },
                 [this, then = std::move(then)](const std::string& error) {
                   --unfinished_jobs_;
                   if (then) then();
                   if (!error.empty()) {
                     is_closed_ = true;
                     if (error_.empty()) error_ = error;
                   }
                   on_progress_();
                 });
  ++unfinished_jobs_;
}

void SnapshotFile::write(Buffer& bytes) {
  if (is_closed_ || bytes.empty()) return bytes.clear();
  const auto chunk = std::make_shared<Buffer>();
  chunk->swap(bytes);
  submit([output = output_, chunk] { output->append(chunk->view()); },
         [this, chunk] {
           backlog_ -= chunk->size();
           chunk->clear();
           // New memory would cost a page fault for every 4 KB.
           if (chunk->capacity() <= mebibyte && backlog_ <= 4 * mebibyte)
             spare_buffers_.push_back(std::move(*chunk));
         });
  backlog_ += chunk->size();
  size_ += chunk->size();
  if (spare_buffers_.empty()) {
    // Growing it step by step would remap it, which waits for every core that the process has run on.
    bytes.room(std::min<std::size_t>(chunk->capacity(), mebibyte));
    return;
  }
  bytes = std::move(spare_buffers_.back());
  spare_buffers_.pop_back();
}

void SnapshotFile::finish() {
  if (is_closed_) return;
  submit([output = output_] { output->install(); });
  size_ += sizeof(std::uint64_t);
  is_closed_ = true;
}

void SnapshotFile::fail(const std::string& cause) {
  if (std::exchange(is_closed_, true)) return;
  error_ = cause;
  submit([output = output_] { output->discard(); });
}

}  // namespace aerie
