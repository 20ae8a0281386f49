#include "server/replication/local_expiry.h"

#include <algorithm>
#include <chrono>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/engine/engine.h"
#include "server/session/session.h"
#include "store/keyspace/event.h"
#include "store/memory/reclaimer.h"

namespace aerie {
namespace {

constexpr Time at_once;

}  // namespace

void LocalExpiry::Schedule::put(std::string_view key, Time time) {
  remove(key);
  by_time.emplace(time, time_of.emplace(key, time).first->first);
}

bool LocalExpiry::Schedule::remove(std::string_view key) {
  const auto found = time_of.find(key);
  if (found == time_of.end()) return false;
  by_time.erase({found->second, key});
  time_of.erase(found);
  return true;
}

LocalExpiry::~LocalExpiry() { parts_.dataset.observers.remove(*this); }

void LocalExpiry::follow_settings() {
  const bool is_replica = parts_.dataset.follows_primary;
  if (!is_replica) before_flush(std::nullopt);
  parts_.dataset.observers.set(*this, is_replica && (!parts_.settings.replica_read_only || !by_db_.empty()));
}

// The command may not be done with the key, so its time is read later.
void LocalExpiry::on_change(const Change& change) {
  if (!change.by) return;
  const auto found = by_db_.find(change.db);
  const bool was_scheduled = found != by_db_.end() && found->second.remove(change.key);
  if (!change.by->is_from_primary_or_aof() && (was_scheduled || change.event.is(EventTrait::may_set_expiry)))
    by_db_[change.db].put(change.key, at_once);
}

void LocalExpiry::before_flush(std::optional<int> db) {
  for (auto& [number, schedule] : by_db_) {
    if (db && number != *db) continue;
    store::reclaim_items(std::exchange(schedule.by_time, {}));
    store::reclaim_items(std::exchange(schedule.time_of, {}));
  }
  std::erase_if(by_db_, [](const auto& entry) { return entry.second.time_of.empty(); });
}

void LocalExpiry::before_swap(int a, int b) { std::swap(by_db_[a], by_db_[b]); }

// Whether more is due.
bool LocalExpiry::expire_some(std::chrono::nanoseconds share) {
  Dataset& dataset = parts_.dataset;
  if (dataset.is_paused || dataset.is_loading) return false;
  parts_.clock.refresh();
  dataset.set_time(parts_.clock.now());
  const Clock::Steady end = parts_.clock.steady() + share;
  bool has_time = true;
  for (auto& [db, schedule] : by_db_) {
    while (has_time && !schedule.by_time.empty() && schedule.by_time.begin()->first < dataset.now()) {
      const std::string key(schedule.by_time.begin()->second);
      schedule.remove(key);
      if (const Expiry next = dataset.expire(db, key)) schedule.put(key, *next);
      has_time = parts_.clock.tick() < end;
    }
  }
  std::erase_if(by_db_, [](const auto& entry) { return entry.second.time_of.empty(); });
  parts_.engine.settle();
  return !has_time;
}

std::size_t LocalExpiry::tracked_keys() const {
  std::size_t count = 0;
  for (const auto& [db, schedule] : by_db_) count += schedule.time_of.size();
  return count;
}

}  // namespace aerie
