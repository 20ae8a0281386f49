#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/data/propagator.h"
#include "server/persistence/disk.h"
#include "server/persistence/snapshots.h"

namespace aerie {

// Appends what is propagated to the AOF's last increment, and syncs it as `appendfsync` says.
//
// From a rewrite's instant on, the same bytes also go to the increment that will follow the new base. So the
// old files stay complete until the manifest names the new ones, and no two files ever have to be synced in
// order.
class AofWriter final : private PropagationSink {
 public:
  struct Parts {
    const Settings& settings;
    Disk disk;
    Clock& clock;
    Propagator& propagator;
  };

  // A count of the bytes propagated since the process began. It goes on across rewrites and never falls.
  using Position = std::uint64_t;

  // `on_error_change` is called when error() or next_error() has changed.
  AofWriter(const Parts& parts, const Snapshots& snapshots, std::function<void()> on_error_change);
  AofWriter(const AofWriter&) = delete;
  AofWriter& operator=(const AofWriter&) = delete;
  ~AofWriter();

  // For WAITAOF: a write is safe from `kill -9` once written() has reached what appended() was after it, and
  // from a power cut once synced() has. While a first rewrite runs, those two stand still.
  Position appended() const { return appended_; }
  Position written() const { return written_; }
  Position synced() const { return synced_; }
  // Has what is written synced in the background without waiting for the policy's time, even under `no`.
  void sync_soon();

  // Begins to count positions, with no file yet.
  void switch_on();
  // Writes what is left, has it synced, and lets go of the files.
  void switch_off();
  // Appends to the last increment that the manifest lists.
  void use(std::shared_ptr<File> file);

  // The steps of a rewrite. From its instant:
  void begin_next(std::shared_ptr<File> file);
  // From just before the manifest is replaced, when either increment may be the one that counts. Gives the
  // next one, which must be synced first, or null if that has failed.
  std::shared_ptr<File> rely_on_next();
  // The manifest lists the next one.
  void switch_to_next();
  void drop_next();
  // What the files hold can no longer be trusted, so only a rewrite ends this error.
  void break_down(const std::string& cause);

  // Hands all to the system, and under `always` syncs it. After a failure only cron() tries again.
  void flush() {
    if (flushed_ != appended_ && error_.empty()) write_out();
  }
  // Whatever the policy.
  void flush_and_sync();
  void cron();

  // Why writes cannot be logged, or nothing.
  const std::string& error() const { return error_; }
  // Why the next increment was dropped, or nothing.
  const std::string& next_error() const { return next_error_; }
  bool has_file() const { return current_.has_value(); }
  std::uint64_t file_size() const { return current_ ? current_->size : 0; }
  std::size_t buffered() const { return buffer_.size(); }
  bool is_syncing() const { return background_sync_ != nullptr; }
  // One for every two seconds that a background sync has lasted.
  std::uint64_t delayed_syncs() const { return delayed_syncs_; }
  void reset_statistics() { delayed_syncs_ = 0; }

 private:
  struct Increment {
    std::shared_ptr<File> file;
    std::uint64_t size = 0;
    Position written = 0;
  };
  struct BackgroundSync {
    Clock::Steady start;
    std::int64_t counted_delays = 0;
    // Set by the syncer. A busy loop hears of the end late, which is not the disk's fault.
    std::atomic<bool> has_ended = false;
  };

  PropagateTo targets() const override { return PropagateTo::aof; }
  void feed(int db, std::string_view command) override;
  void note_gap() override;
  void append(std::string_view bytes);
  void write_out();
  std::string write_to(Increment& increment);
  std::vector<std::shared_ptr<File>> files_relied_on() const;
  bool puts_off_syncing() const {
    return parts_.settings.no_appendfsync_on_rewrite && snapshots_.is_running();
  }
  void sync_now();
  void note_synced(Position position);
  bool is_disk_syncing() const { return background_sync_ && !background_sync_->has_ended; }
  void count_sync_delays();
  void set_error(const std::string& error);
  void close(std::optional<Increment>& increment);

  Parts parts_;
  const Snapshots& snapshots_;
  std::function<void()> on_error_change_;
  std::optional<Increment> current_;
  std::optional<Increment> next_;
  // Set by rely_on_next(), to how far the next increment was written then.
  std::optional<Position> relied_on_from_;

  // The bytes before `appended_` that some increment still lacks.
  std::string buffer_;
  int selected_db_ = Propagator::any_db;
  std::int64_t last_timestamp_ = 0;
  Position appended_ = 0;
  Position flushed_ = 0;
  Position written_ = 0;
  Position synced_ = 0;

  std::shared_ptr<BackgroundSync> background_sync_;
  std::uint64_t delayed_syncs_ = 0;
  Position wanted_synced_ = 0;
  Clock::Steady last_sync_;
  bool is_broken_ = false;
  std::string error_;
  std::string next_error_;
};

}  // namespace aerie
