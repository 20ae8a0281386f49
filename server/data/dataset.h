#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "base/observers.h"
#include "base/owned_by.h"
#include "server/command/arguments.h"
#include "server/data/propagator.h"
#include "server/info/counters.h"
#include "server/session/session.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/event.h"
#include "store/keyspace/frozen.h"
#include "store/keyspace/key_handle.h"
#include "store/keyspace/keyspace.h"
#include "store/rdb/format.h"

// The one door to the keyspace. Commands open keys through the handles of handles.h. Expiry, eviction,
// compaction, snapshots and loading call the Dataset itself. Whichever it is, the Dataset removes what has
// expired, lets a running snapshot save the old value first, and tells its observers and the Propagator.
namespace aerie {

struct Change {
  int db;
  std::string_view key;
  Event event;
  // Null for expiry and eviction.
  Session* by = nullptr;
  // The fields that it concerns, if the value has any.
  Arguments fields;
};

// Observers must not change keys while they are told.
class ChangeObserver {
 public:
  virtual void on_change(const Change& change) = 0;
  // Told just before: with one database's number, or with none if all are flushed.
  virtual void before_flush(std::optional<int> /*db*/) {}
  virtual void before_swap(int /*a*/, int /*b*/) {}
  // All keys of these slots of database 0 are about to go.
  virtual void before_drop(const SlotSet& /*slots*/) {}

 protected:
  ~ChangeObserver() = default;
};

// Told of strings, for the sake of compression.
class StringObserver {
 public:
  virtual void on_use(int db, const store::Entry& entry) = 0;
  // The key has been given a whole new value, whose way of being stored this may change.
  virtual void on_put(int db, store::KeyHandle& handle) noexcept = 0;

 protected:
  ~StringObserver() = default;
};

// The running snapshot. It is told of an entry that lacks the keyspace's mark, before that changes.
class SnapshotHook {
 public:
  // Must save the entry, or freeze its value.
  virtual void before_change(const store::Database& database, const store::Entry& entry,
                             store::Cause cause) = 0;
  // Takes over a database that has been flushed.
  virtual void inherit(std::unique_ptr<store::Database> database) = 0;
  // The same for slots that have been taken from `origin`.
  virtual void inherit_part(const store::Database& origin, std::unique_ptr<store::Database> part) = 0;
  // The memory of those that it still has, as far as they have been measured.
  virtual std::size_t flushed_bytes() const = 0;
  // Measures a little more of them. False if that was done already.
  virtual bool measure_flushed() = 0;

 protected:
  ~SnapshotHook() = default;
};

// Why a key is opened.
enum class Use : std::uint8_t {
  read,     // Counts as a use of the key, and as a hit or a miss.
  inspect,  // Counts only as a hit or a miss, like TTL and TYPE.
  probe,    // The same, with no `keymiss` event.
  peek,     // Counts as nothing.
  write,
  remove,  // A write that will erase the key.
};

class Dataset;
class Loader;
class Pause;
class Replication;

// What the handles of one command share.
struct Scope {
  // Throws the error that has been put off, if there is one.
  void stop_if_failed() const {
    if (error.is_set()) [[unlikely]]
      fail(error.text());
  }

  Dataset& dataset;
  Session& session;
  DeferredError error;
  std::size_t writers = 0;
  bool has_changed = false;
  // Once a value has been opened and still holds expired fields, opening removes no more. Otherwise a key
  // that the command has found could be gone when it opens that again.
  bool leaves_expired_fields = false;
};

class Dataset {
 public:
  Dataset(int databases, store::Layout layout, Time now, Propagator& propagator, Counters& counters)
      : keyspace_(databases, now, layout), now_(now), propagator_(propagator), counters_(counters) {}

  // The time that keys expire by. It stands still during a command, a transaction or a script.
  Time now() const { return now_; }
  void set_time(Clock::Wall now) {
    if (now >= now_ && now < now_ + Time::duration(1)) [[likely]]
      return;
    now_ = std::chrono::floor<Time::duration>(now);
    keyspace_.shared().access.set_time(now_);
  }

  // A replica leaves expiry to its primary, and nothing goes while writes are paused or data is being
  // loaded. Expired keys are then only hidden.
  bool removes_expired() const { return !follows_primary && !is_paused && !is_loading; }

  // Looking, which changes nothing and counts as no use of a key.
  int database_count() const { return keyspace_.count(); }
  const store::Database& database(int db) const { return keyspace_[db]; }
  const store::AccessClock& access_clock() const { return keyspace_.shared().access; }
  Digest digest() const;
  store::rdb::Needs rdb_needs() const { return store::rdb::needs_of(keyspace_); }
  // Since the start. The `save` rules go by it.
  std::int64_t changes() const { return changes_; }
  // What `maxmemory` limits: the heap, less what waits to be freed or is held only for a snapshot.
  std::size_t memory() const {
    const std::size_t used = store::heap::used();
    const std::size_t not_counted = store::reclaim_counts().pending_bytes +
                                    store::held_by_frozen_views.total() +
                                    (snapshot_ ? snapshot_->flushed_bytes() : 0);
    return used - std::min(used, not_counted);
  }

  // For reports on memory: see BigKeys.
  std::vector<store::ListedKey> big_keys() const { return keyspace_.big_keys(); }
  bool relist_some_big_keys(int db) { return keyspace_[db].relist_some(); }

  // For commands.
  store::PrefetchedEntries& prefetched_entries() { return keyspace_.shared().prefetched; }
  // For what has been written with an expiry time that has passed.
  void count_expired_key() { ++counters_.expired_keys; }
  void count_expired_field() { ++counters_.expired_subkeys; }
  // No handle may be open during these three.
  void flush(std::optional<int> db);
  void swap(int a, int b);
  // Removes the keys of these slots from database 0, with no event. Only a layout by slot does so in constant
  // time.
  void drop_slots(const SlotSet& slots);
  // See SlotTables::hide(). It holds across flushes and loads.
  void hide_slots(const SlotSet& slots);
  // Has `tell` called after each flush of all databases. Unlike an observer, it costs other commands nothing.
  void on_flushall(std::function<void()> tell) { flushall_listeners_.push_back(std::move(tell)); }

  // For active expiry. The first is Database::collect_due(), at now().
  store::Cursor collect_due(int db, store::Cursor cursor, std::vector<std::string>& keys) {
    return keyspace_[db].collect_due(cursor, now_, keys);
  }
  // Removes the key if it has expired, or else a batch of its expired fields. Gives the time at which
  // something of it is due next, which has passed if more could go now.
  Expiry expire(int db, std::string_view key);

  // For eviction.
  void tune_access_clock(const store::AccessClock::Tuning& tuning) { keyspace_.shared().access.tune(tuning); }
  store::Cursor sample(int db, store::Cursor cursor, bool only_expiring,
                       std::vector<const store::Entry*>& found) {
    return keyspace_[db].sample(cursor, only_expiring, found);
  }
  // The key must exist.
  void evict(int db, std::string_view key);
  // A step towards knowing the size of flushed databases that a snapshot still needs. False if it is known.
  bool measure_flushed() { return snapshot_ && snapshot_->measure_flushed(); }

  // For compaction: Database::relocate_some(), and Collection::compact_some() if the key still has one.
  store::Cursor relocate_some(int db, store::Cursor cursor, std::vector<std::string>& collections) {
    return keyspace_[db].relocate_some(cursor, collections);
  }
  std::uint64_t compact_value(int db, std::string_view key, std::uint64_t cursor);

  // For compression, which changes how a value is stored and not what it is.
  store::KeyHandle open_to_recode(int db, std::string_view key);

  // For a snapshot, which first takes note of the databases that it is to walk. From begin_snapshot() on,
  // every entry is unsaved, or only those of some slots.
  store::Database& database_to_save(int db) { return keyspace_[db]; }
  void begin_snapshot(SnapshotHook& snapshot, const std::optional<SlotSet>& only) noexcept;
  void end_snapshot() { snapshot_ = nullptr; }
  bool has_snapshot() const { return snapshot_ != nullptr; }

  // For loading: databases are filled aside, and then take the place of all data.
  using Databases = std::map<int, std::unique_ptr<store::Database>>;
  std::unique_ptr<store::Database> make_database() {
    return std::make_unique<store::Database>(keyspace_.shared());
  }
  void replace_all(Databases databases);

  store::EncodingLimits limits;
  Observers<ChangeObserver> observers;
  StringObserver* string_observer = nullptr;
  OwnedBy<Replication, bool> follows_primary;
  OwnedBy<Pause, bool> is_paused;
  OwnedBy<Loader, bool> is_loading;

 private:
  friend class Call;
  friend class KeyReader;
  friend class KeyWriter;

  // To be called on a handle that has just been made. Afterwards it exists only if the key is live.
  [[gnu::always_inline]] void open(store::KeyHandle& handle, int db, Use use, Scope& scope) {
    if (handle.exists() && (handle.entry().expired_by(now_) || handle.entry().has_expiring_fields()))
      apply_expiry(handle, db, use, scope);
    if (use >= Use::write) handle.begin_change();
    if (!handle.exists()) {
      if (use <= Use::probe) count_miss(handle, db, use);
      return;
    }
    if (use <= Use::probe) ++counters_.keyspace_hits;
    if ((use == Use::read || use >= Use::write) && !scope.session.no_touch) {
      touch(handle);
      if (string_observer && handle.entry().is(store::Type::string))
        string_observer->on_use(db, handle.entry());
    }
    if (use >= Use::write) let_snapshot_save(handle, use);
  }
  void touch(store::KeyHandle& handle) { keyspace_.shared().access.note_use(handle.entry()); }
  void let_snapshot_save(store::KeyHandle& handle, Use use) {
    if (snapshot_) [[unlikely]]
      hand_to_snapshot(handle, use);
  }
  void hand_to_snapshot(store::KeyHandle& handle, Use use) const;
  void announce(const Change& change) const;
  void count_miss(const store::KeyHandle& handle, int db, Use use);

  bool has_expired_fields(const store::Entry& entry) const;
  void apply_expiry(store::KeyHandle& handle, int db, Use use, Scope& scope);
  void remove_expired(store::KeyHandle& handle, int db);
  void note_expired_fields(store::KeyHandle& handle, int db, Arguments fields);
  void remove(store::KeyHandle& handle, int db, Event event, store::Cause cause);
  // Puts another database, or an empty one, in this one's place. The old one is freed once no snapshot needs
  // it.
  void replace(int db, std::unique_ptr<store::Database> other = nullptr);
  void drop_slots_key_by_key(const SlotSet& slots);

  store::Keyspace keyspace_;
  SnapshotHook* snapshot_ = nullptr;
  std::int64_t changes_ = 0;
  Time now_;
  Propagator& propagator_;
  Counters& counters_;
  std::vector<std::function<void()>> flushall_listeners_;
  std::optional<SlotSet> hidden_slots_;
};

}  // namespace aerie
