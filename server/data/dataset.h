#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/observers.h"
#include "server/command/arguments.h"
#include "server/data/propagator.h"
#include "server/info/counters.h"
#include "server/session/session.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/event.h"
#include "store/keyspace/frozen.h"
#include "store/keyspace/key_handle.h"
#include "store/keyspace/keyspace.h"

namespace aerie {

struct Change {
  int db;
  std::string_view key;
  Event event;
  // Null for expiry and eviction.
  Session* by = nullptr;
  // The fields of a hash that it concerns.
  Arguments fields;
};

// Observers must not change keys while they are told.
class ChangeObserver {
 public:
  virtual void on_change(const Change& change) = 0;
  // Told just before: with one database's number, or with none if all are flushed.
  virtual void before_flush(std::optional<int> /*db*/) {}
  virtual void before_swap(int /*a*/, int /*b*/) {}

 protected:
  ~ChangeObserver() = default;
};

// The running snapshot. It is told of an entry that lacks the keyspace's mark, before that changes.
class SnapshotHook {
 public:
  // Must save the entry, or freeze its value, and give it the mark.
  virtual void before_change(store::Slot& slot, store::Cause cause) = 0;
  // Takes over a database that has been flushed.
  virtual void inherit(std::unique_ptr<store::Database> database) = 0;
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

// What the handles of one command share.
struct Scope {
  Dataset& dataset;
  Session& session;
  bool has_changed = false;
  // Once a hash has been opened and still holds expired fields, opening removes no more. Otherwise a key that
  // the command has found could be gone when it opens that again.
  bool leaves_expired_fields = false;
};

// The keyspace, and the one door to it: whatever opens or changes a key comes through here, commands by way
// of their handles.
class Dataset {
 public:
  Dataset(int databases, store::Time now, Propagator& propagator, Counters& counters)
      : keyspace(databases, now), now_(now), propagator_(propagator), counters_(counters) {}

  // The time that keys expire by. It stands still during a command, a transaction or a script.
  store::Time now() const { return now_; }
  void set_time(Clock::Wall now) {
    if (now >= now_ && now < now_ + store::Time::duration(1)) [[likely]]
      return;
    now_ = std::chrono::floor<store::Time::duration>(now);
    keyspace.commons().access.set_time(now_);
  }

  // A replica leaves expiry to its primary, and nothing goes while writes are paused or data is being
  // loaded. Expired keys are then only hidden.
  bool removes_expired() const { return !follows_primary && !is_paused && !is_loading; }

  // What `maxmemory` limits: the heap, less what waits to be freed or is held only for a snapshot.
  std::size_t memory() const {
    const std::size_t used = store::heap::used();
    return used - std::min(used, memory_on_its_way_out());
  }
  std::size_t memory_on_its_way_out() const {
    return store::reclaim_counts().pending_bytes + store::Frozen::held_by_all().total() +
           (snapshot ? snapshot->flushed_bytes() : 0);
  }

  // To be called on a slot that has just been made. Afterwards it exists only if the key is live.
  [[gnu::always_inline]] void open(store::Slot& slot, int db, Use use, Scope& scope) {
    if (slot.exists() && (slot.entry().has_expiry() || slot.entry().variant()))
      apply_expiry(slot, db, use, scope);
    if (use >= Use::write) slot.begin_change();
    if (!slot.exists()) {
      if (use <= Use::probe) count_miss(slot, db, use);
      return;
    }
    if (use <= Use::probe) ++counters_.keyspace_hits;
    if ((use == Use::read || use >= Use::write) && !scope.session.no_touch) {
      keyspace.commons().access.note_use(slot.entry());
    }
    if (use >= Use::write) let_snapshot_save(slot, use);
  }
  void let_snapshot_save(store::Slot& slot, Use use) {
    if (slot.entry().mark() == keyspace.commons().mark) [[likely]]
      return;
    hand_to_snapshot(slot, use);
  }

  void announce(const Change& change) const;

  bool has_expired_fields(const store::Entry& entry) const;
  // Removes the key if it has expired, or else a batch of its expired fields. Returns whether more could go
  // now.
  bool expire(store::Slot& slot, int db);
  // Tells everyone of expired fields that have been removed, and removes the key if it is left empty.
  void note_expired_fields(store::Slot& slot, int db, Arguments fields);
  // For what a command has written with an expiry time that has passed.
  void count_expired_key() { ++counters_.expired_keys; }
  void count_expired_field() { ++counters_.expired_subkeys; }
  void evict(store::Slot& slot, int db);

  // No handle may be open during these.
  void flush(std::optional<int> db);
  void swap(int a, int b);
  // Frees a database that has left the keyspace, once no snapshot needs it.
  void discard(std::unique_ptr<store::Database> database) const;

  store::Keyspace keyspace;
  store::EncodingLimits limits;
  Observers<ChangeObserver> observers;
  SnapshotHook* snapshot = nullptr;
  // Changes since the start, which the `save` rules go by.
  std::int64_t changes = 0;
  bool follows_primary = false;
  bool is_paused = false;
  bool is_loading = false;
  std::function<void()> on_flushall;

 private:
  void hand_to_snapshot(store::Slot& slot, Use use) const;
  void apply_expiry(store::Slot& slot, int db, Use use, Scope& scope);
  void count_miss(const store::Slot& slot, int db, Use use);
  void remove(store::Slot& slot, int db, Event event);

  store::Time now_;
  Propagator& propagator_;
  Counters& counters_;
};

}  // namespace aerie
