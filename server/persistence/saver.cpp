#include "server/persistence/saver.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/info/info.h"
#include "server/process/log.h"

namespace aerie {
namespace {

using std::chrono::floor;
using std::chrono::seconds;

constexpr seconds retry_delay{5};

}  // namespace

Saver::Saver(const Parts& parts, Snapshots& snapshots, std::function<void()> on_result)
    : parts_(parts),
      snapshots_(snapshots),
      on_result_(std::move(on_result)),
      last_success_(parts.clock.steady()),
      last_success_on_wall_(parts.clock.wall()) {}

void Saver::save_in_background() {
  if (is_saving()) return;
  const auto at_instant = [this](AuxFields& /*fields*/) {
    changes_at_start_ = parts_.dataset.changes();
    last_start_ = parts_.clock.steady();
    is_owed_ = was_cancelled_ = false;
    ++saves_;
    if (parts_.settings.dbfilename.empty()) throw std::runtime_error("dbfilename is empty");
    log::notice("Saving the data");
  };
  ticket_ = snapshots_.request(
      {.at_instant = at_instant, .at_end = [this](const SnapshotResult& result) { conclude(result); }});
}

void Saver::save() {
  snapshots_.cancel(std::exchange(ticket_, {}));
  const std::optional<seconds> of_last_background_save = last_duration_;
  save_in_background();
  snapshots_.finish(ticket_);
  last_duration_ = of_last_background_save;
  if (is_saving()) throw std::runtime_error("data is being loaded");
  if (!error_.empty()) throw std::runtime_error(error_);
}

void Saver::cancel() {
  snapshots_.cancel(std::exchange(ticket_, {}));
  last_end_ = parts_.clock.steady();
  was_cancelled_ = true;
  log::notice("Background saving cancelled");
}

void Saver::conclude(const SnapshotResult& result) {
  ticket_ = {};
  error_ = result.error;
  last_end_ = parts_.clock.steady();
  last_duration_ = floor<seconds>(last_end_ - last_start_);
  if (error_.empty()) {
    saved_changes_ = changes_at_start_;
    last_success_ = last_end_;
    last_success_on_wall_ = parts_.clock.wall();
    consecutive_failures_ = 0;
    log::notice("DB saved on disk: {} bytes", result.size);
  } else {
    ++consecutive_failures_;
    log::warning("Saving failed: {}", error_);
  }
  on_result_();
}

bool Saver::is_due() const {
  const std::vector<SaveRule>& rules = parts_.settings.save;
  if (rules.empty()) return false;
  const Clock::Steady now = parts_.clock.steady();
  if (!error_.empty()) return now - last_end_ >= retry_delay;
  if (was_cancelled_ && now - last_end_ < retry_delay) return false;
  return is_owed_ || std::ranges::any_of(rules, [&](const SaveRule& rule) {
           return parts_.dataset.changes() - saved_changes_ >= rule.changes &&
                  floor<seconds>(now - last_success_) >= rule.after;
         });
}

void Saver::cron() {
  if (!is_saving() && is_due()) save_in_background();
}

void Saver::note_loaded() { saved_changes_ = parts_.dataset.changes(); }
void Saver::note_flushall() { is_owed_ = !parts_.settings.save.empty(); }

bool Saver::refuses_writes() const {
  return !error_.empty() && parts_.settings.stop_writes_on_bgsave_error && !parts_.settings.save.empty();
}

std::int64_t Saver::last_save_time() const {
  return floor<seconds>(last_success_on_wall_.time_since_epoch()).count();
}

void Saver::report(InfoFields& fields) const {
  const seconds so_far = floor<seconds>(parts_.clock.steady() - last_start_);
  fields.set("rdb_changes_since_last_save", parts_.dataset.changes() - saved_changes_);
  fields.set("rdb_bgsave_in_progress", is_saving() || snapshots_.is_writing(false));
  fields.set("rdb_last_save_time", last_save_time());
  fields.set("rdb_last_bgsave_status", error_.empty() ? "ok" : "err");
  fields.set("rdb_last_bgsave_time_sec", last_duration_.value_or(seconds(-1)).count());
  fields.set("rdb_current_bgsave_time_sec", snapshots_.is_running(ticket_) ? so_far.count() : -1);
  fields.set("rdb_saves", saves_);
  fields.set("rdb_saves_consecutive_failures", consecutive_failures_);
  if (!error_.empty()) fields.set("rdb_last_bgsave_error", error_);
}

}  // namespace aerie
