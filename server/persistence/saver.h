#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/persistence/snapshots.h"

namespace aerie {

// The snapshot named by `dbfilename`: when it is written, and how that last went.
class Saver {
 public:
  struct Parts {
    const Settings& settings;
    Clock& clock;
    Dataset& dataset;
  };

  // `on_result` is called whenever refuses_writes() may have changed.
  Saver(const Parts& parts, Snapshots& snapshots, std::function<void()> on_result);

  // Asks for a save, unless one is on its way.
  void save_in_background();
  // Blocks, and throws a std::runtime_error with the cause. It takes the place of a save that is on its way.
  void save();
  // Calls off the one that is on its way, which counts as no failure.
  void cancel();
  // Starts a save if the `save` rules call for one.
  void cron();
  // The data is what the files hold.
  void note_loaded();
  // Has the file follow at once, if there are `save` rules, so that flushed data does not come back.
  void note_flushall();

  // Running or waiting for its turn.
  bool is_saving() const { return ticket_ != Snapshots::Ticket{}; }
  bool has_begun() const { return snapshots_.is_running(ticket_); }
  bool has_failed() const { return !error_.empty(); }
  bool refuses_writes() const;
  std::int64_t last_save_time() const;
  void report(InfoFields& fields) const;
  void reset_statistics() { saves_ = 0; }

 private:
  void conclude(const SnapshotResult& result);
  bool is_due() const;

  Parts parts_;
  Snapshots& snapshots_;
  std::function<void()> on_result_;
  Snapshots::Ticket ticket_{};
  // Dataset::changes() at the instants of the last good save and of the latest one.
  std::int64_t saved_changes_ = 0;
  std::int64_t changes_at_start_ = 0;
  bool is_owed_ = false;
  bool was_cancelled_ = false;
  std::string error_;
  Clock::Steady last_start_;
  Clock::Steady last_end_;
  Clock::Steady last_success_;
  Clock::Wall last_success_on_wall_;
  std::optional<std::chrono::seconds> last_duration_;
  std::uint64_t saves_ = 0;
  std::uint64_t consecutive_failures_ = 0;
};

}  // namespace aerie
