#include "server/persistence/aof_writer.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "server/config/settings.h"
#include "server/process/log.h"

namespace aerie {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kept_capacity = mebibyte;
// Expiry and a primary's stream go on while the disk fails. Past this, a rewrite takes the backlog's place.
constexpr std::size_t largest_backlog = 64 * mebibyte;
// As in Redis. By then `everysec` has more at risk than it promises.
constexpr auto slow_disk_time = 2s;

void warn_if_slow(std::string_view work, std::chrono::duration<double> time) {
  if (time < slow_disk_time) return;
  log::warning("{} the append-only file held up all clients for {:.1f} seconds (disk is busy?)", work,
               time.count());
}

}  // namespace

AofWriter::AofWriter(const Parts& parts, const Snapshots& snapshots, std::function<void()> on_error_change)
    : parts_(parts), snapshots_(snapshots), on_error_change_(std::move(on_error_change)) {}

AofWriter::~AofWriter() { parts_.propagator.sinks.remove(*this); }

void AofWriter::switch_on() { parts_.propagator.sinks.add(*this); }

void AofWriter::switch_off() {
  parts_.propagator.sinks.remove(*this);
  write_out();
  for (const std::shared_ptr<File>& file : files_relied_on())
    parts_.disk.syncer.submit([file] { file->sync(); }, {});
  close(current_);
  drop_next();
  std::string().swap(buffer_);
  is_broken_ = false;
  set_error("");
}

void AofWriter::use(std::shared_ptr<File> file) {
  const std::uint64_t size = file->size();
  current_ = {std::move(file), size, appended_};
  selected_db_ = Propagator::any_db;
}

void AofWriter::begin_next(std::shared_ptr<File> file) {
  next_ = {std::move(file), 0, appended_};
  next_error_.clear();
  selected_db_ = Propagator::any_db;
  last_timestamp_ = 0;
}

std::shared_ptr<File> AofWriter::rely_on_next() {
  write_out();
  if (!next_) return nullptr;
  relied_on_from_ = next_->written;
  return next_->file;
}

void AofWriter::switch_to_next() {
  if (!next_ || !relied_on_from_) return;
  const Position durable = *std::exchange(relied_on_from_, std::nullopt);
  close(current_);
  current_.swap(next_);
  is_broken_ = false;
  write_out();
  note_synced(durable);
}

void AofWriter::drop_next() {
  close(next_);
  relied_on_from_.reset();
}

void AofWriter::break_down(const std::string& cause) {
  close(current_);
  // Otherwise the rewrite that is running owes nothing to the old files, and will mend this.
  if (relied_on_from_) drop_next();
  is_broken_ = true;
  set_error(cause);
}

// Closing a big file that has been removed takes long.
void AofWriter::close(std::optional<Increment>& increment) {
  if (increment) parts_.disk.worker.submit([file = std::move(increment->file)] {}, {});
  increment.reset();
}

void AofWriter::feed(int db, std::string_view command) {
  if (parts_.settings.aof_timestamp_enabled) {
    const std::int64_t now =
        std::chrono::floor<std::chrono::seconds>(parts_.clock.now()).time_since_epoch().count();
    if (std::exchange(last_timestamp_, now) != now) append(fmt::format("#TS:{}\r\n", now));
  }
  if (db != selected_db_ && db != Propagator::any_db) {
    append(protocol::encode_command({"SELECT", db}));
    selected_db_ = db;
  }
  append(command);
}

void AofWriter::note_gap() {
  drop_next();
  next_error_ = "a change could not be logged";
  break_down(next_error_);
}

void AofWriter::append(std::string_view bytes) {
  if (current_ || next_) buffer_ += bytes;
  appended_ += bytes.size();
}

void AofWriter::write_out() {
  flushed_ = appended_;
  const Clock::Steady start = parts_.clock.tick();
  const bool is_behind_sync = is_disk_syncing();
  std::string error = current_ ? write_to(*current_) : "";
  if (const std::string failure = next_ ? write_to(*next_) : ""; !failure.empty()) {
    if (relied_on_from_) {
      error = failure;
    } else {
      drop_next();
      next_error_ = failure;
      on_error_change_();
    }
  }
  warn_if_slow("Writing", parts_.clock.tick() - start);
  // A write can wait for the whole of a sync, which cron() then never sees.
  if (is_behind_sync) count_sync_delays();
  if (!is_broken_) set_error(error);
  if (!error.empty()) return;
  buffer_.clear();
  if (buffer_.capacity() > kept_capacity) buffer_.shrink_to_fit();
  if (!current_) return;
  written_ = appended_;
  if (parts_.settings.appendfsync == AppendFsync::always && !puts_off_syncing()) sync_now();
}

// Gives the error, if there is one.
std::string AofWriter::write_to(Increment& increment) {
  const std::size_t count = appended_ - increment.written;
  if (count == 0) return {};
  try {
    increment.file->write(increment.size, std::string_view(buffer_).substr(buffer_.size() - count));
  } catch (const std::system_error& error) {
    try {
      increment.file->truncate(increment.size);
    } catch (const std::system_error&) {
      log::verbose("Part of a write stays in the append-only file, until the next try overwrites it");
    }
    return error.what();
  }
  increment.size += count;
  increment.written = appended_;
  return {};
}

std::vector<std::shared_ptr<File>> AofWriter::files_relied_on() const {
  std::vector<std::shared_ptr<File>> files;
  if (current_) files.push_back(current_->file);
  if (next_ && relied_on_from_) files.push_back(next_->file);
  return files;
}

void AofWriter::sync_now() {
  if (synced_ >= written_) return;
  const Clock::Steady start = parts_.clock.tick();
  try {
    for (const std::shared_ptr<File>& file : files_relied_on()) file->sync();
  } catch (const std::system_error& error) {
    return break_down(error.what());
  }
  last_sync_ = parts_.clock.tick();
  warn_if_slow("Syncing", last_sync_ - start);
  note_synced(written_);
}

void AofWriter::flush_and_sync() {
  write_out();
  parts_.disk.syncer.drain();
  if (current_) sync_now();
}

void AofWriter::sync_soon() {
  flush();
  wanted_synced_ = written_;
  if (is_syncing() || !current_ || synced_ >= written_) return;
  last_sync_ = parts_.clock.steady();
  const auto sync = std::make_shared<BackgroundSync>();
  sync->start = last_sync_;
  const auto job = [files = files_relied_on(), sync] {
    for (const std::shared_ptr<File>& file : files) file->sync();
    sync->has_ended = true;
  };
  parts_.disk.syncer.submit(job, [this, position = written_](const std::string& error) {
    background_sync_.reset();
    if (!error.empty()) {
      if (current_) break_down(error);
      return;
    }
    note_synced(position);
    if (wanted_synced_ > synced_) sync_soon();
  });
  background_sync_ = sync;
}

void AofWriter::count_sync_delays() {
  const auto so_far = parts_.clock.steady() - background_sync_->start;
  const std::int64_t delays = so_far / slow_disk_time;
  if (delays <= background_sync_->counted_delays) return;
  delayed_syncs_ +=
      static_cast<std::uint64_t>(delays - std::exchange(background_sync_->counted_delays, delays));
  // Alerts look for the start of this text.
  log::notice("Asynchronous AOF fsync is taking too long (disk is busy?): {} seconds so far", so_far / 1s);
}

void AofWriter::note_synced(Position position) { synced_ = std::max(synced_, position); }

void AofWriter::cron() {
  if (is_disk_syncing()) count_sync_delays();
  if (!error_.empty()) write_out();
  if (!error_.empty() && buffer_.size() > largest_backlog) break_down(error_);
  if (parts_.settings.appendfsync == AppendFsync::no || is_syncing() || puts_off_syncing()) return;
  if (parts_.clock.steady() - last_sync_ >= 1s) sync_soon();
}

void AofWriter::set_error(const std::string& error) {
  if (error == error_) return;
  error_ = error;
  if (error.empty()) {
    log::warning("The trouble with the append-only file is over");
  } else {
    log::warning("Writes are refused until the append-only file works again: {}", error);
  }
  on_error_change_();
}

}  // namespace aerie
