#include "server/data/dataset.h"

#include <string>
#include <vector>

#include "base/invariant.h"
#include "store/keyspace/digest.h"
#include "store/keyspace/type_descriptor.h"

namespace aerie {

void Dataset::announce(const Change& change) const {
  observers.tell([&](ChangeObserver& observer) { observer.on_change(change); });
}

[[gnu::noinline]] void Dataset::count_miss(const store::KeyHandle& handle, int db, Use use) {
  ++counters_.keyspace_misses;
  if (!observers.empty() && use != Use::probe) announce({db, handle.key(), events::keymiss});
}

[[gnu::noinline]] void Dataset::hand_to_snapshot(store::KeyHandle& handle, Use use) const {
  if (handle.is_saved()) return;
  const store::Cause cause = use == Use::remove ? store::Cause::deletion : store::Cause::change;
  snapshot_->before_change(handle.database(), handle.entry(), cause);
  handle.mark_as_saved();
}

bool Dataset::has_expired_fields(const store::Entry& entry) const {
  return entry.has_expiring_fields() && entry.object()->next_field_expiry().value_or(now_) < now_;
}

[[gnu::noinline]] void Dataset::apply_expiry(store::KeyHandle& handle, int db, Use use, Scope& scope) {
  const bool key_has_expired = handle.entry().expired_by(now_);
  const bool is_due = key_has_expired || (!scope.leaves_expired_fields && has_expired_fields(handle.entry()));
  if (!is_due || scope.session.is_from_primary_or_aof()) return;
  if (removes_expired() || use >= Use::write) {
    remove_expired(handle, db);
  } else if (key_has_expired) {
    handle.hide();
  }
  if (handle.exists() && has_expired_fields(handle.entry())) scope.leaves_expired_fields = true;
}

Expiry Dataset::expire(int db, std::string_view key) {
  store::KeyHandle handle(keyspace_[db], key);
  if (handle.exists()) remove_expired(handle, db);
  if (!handle.exists()) return std::nullopt;
  handle.database().note_due(handle.entry());
  return handle.entry().next_due_time();
}

void Dataset::remove_expired(store::KeyHandle& handle, int db) {
  constexpr std::size_t fields_per_batch = 128;
  if (handle.entry().expired_by(now_)) {
    ++counters_.expired_keys;
    remove(handle, db, events::expired, store::Cause::deletion);
  } else if (has_expired_fields(handle.entry())) {
    handle.begin_change();
    let_snapshot_save(handle, Use::write);
    const std::vector<std::string> names =
        handle.entry().object()->remove_expired_fields(now_, fields_per_batch);
    if (!handle.entry().object()->next_field_expiry()) handle.set_variant(false);
    note_expired_fields(handle, db, std::vector<std::string_view>(names.begin(), names.end()));
  }
}

void Dataset::note_expired_fields(store::KeyHandle& handle, int db, Arguments fields) {
  if (fields.empty()) return;
  counters_.expired_subkeys += fields.size();
  const auto [command, event] = store::descriptor_of(handle.type()).field_expiry().value();
  propagator_.add_for_all(db, {command, handle.key()}, fields);
  announce({db, handle.key(), event, nullptr, fields});
  if (!handle.is_empty_collection()) return;
  handle.erase();
  announce({db, handle.key(), events::del});
}

void Dataset::evict(int db, std::string_view key) {
  store::KeyHandle handle(keyspace_[db], key);
  ++counters_.evicted_keys;
  // Other keys are about to take its place, so what a snapshot keeps of it is growth.
  remove(handle, db, events::evicted, store::Cause::change);
}

void Dataset::remove(store::KeyHandle& handle, int db, Event event, store::Cause cause) {
  handle.begin_change();
  let_snapshot_save(handle, cause == store::Cause::deletion ? Use::remove : Use::write);
  propagator_.add_for_all(db, {"DEL", handle.key()});
  handle.erase(cause);
  announce({db, handle.key(), event});
}

void Dataset::flush(std::optional<int> db) {
  observers.tell([&](ChangeObserver& observer) { observer.before_flush(db); });
  for (int index = db.value_or(0); index <= db.value_or(keyspace_.count() - 1); ++index) {
    if (keyspace_[index].size_with_hidden() == 0) continue;
    changes_ += static_cast<std::int64_t>(keyspace_[index].size());
    replace(index);
  }
  if (db) return;
  for (const auto& tell : flushall_listeners_) tell();
}

void Dataset::replace(int db, std::unique_ptr<store::Database> other) {
  std::unique_ptr<store::Database> database = keyspace_.exchange(db, std::move(other));
  if (hidden_slots_) keyspace_[db].hide_slots(*hidden_slots_);
  if (snapshot_) {
    snapshot_->inherit(std::move(database));
  } else {
    store::reclaim(std::move(database));
  }
}

void Dataset::swap(int a, int b) {
  observers.tell([&](ChangeObserver& observer) { observer.before_swap(a, b); });
  keyspace_.swap(a, b);
  ++changes_;
}

void Dataset::drop_slots(const SlotSet& slots) {
  store::Database& database = keyspace_[0];
  if (database.is_by_slot() && (database.slots().occupied() & slots).empty()) return;
  observers.tell([&](ChangeObserver& observer) { observer.before_drop(slots); });
  if (!database.is_by_slot()) return drop_slots_key_by_key(slots);
  std::unique_ptr<store::Database> part = database.take_slots(slots);
  changes_ += static_cast<std::int64_t>(part->size());
  if (snapshot_) {
    snapshot_->inherit_part(database, std::move(part));
  } else {
    store::reclaim(std::move(part));
  }
}

// For a standalone server that replays a cluster node's stream or AOF.
void Dataset::drop_slots_key_by_key(const SlotSet& slots) {
  keyspace_[0].for_each([&](const store::Entry& entry) {
    if (!slots.contains(slot_of(entry.key()))) return;
    const std::string key(entry.key());
    store::KeyHandle handle(keyspace_[0], key);
    handle.begin_change();
    let_snapshot_save(handle, Use::remove);
    handle.erase();
    ++changes_;
  });
}

void Dataset::hide_slots(const SlotSet& slots) {
  hidden_slots_ = slots;
  keyspace_[0].hide_slots(slots);
}

Digest Dataset::digest() const { return store::digest_of(keyspace_); }

std::uint64_t Dataset::compact_value(int db, std::string_view key, std::uint64_t cursor) {
  store::KeyHandle handle(keyspace_[db], key);
  if (!handle.exists() || !handle.is_object()) return 0;
  // Its memory is counted for its slot.
  handle.begin_change();
  return handle.entry().object()->compact_some(cursor);
}

store::KeyHandle Dataset::open_to_recode(int db, std::string_view key) {
  store::KeyHandle handle(keyspace_[db], key);
  if (handle.exists()) handle.begin_change();
  return handle;
}

void Dataset::begin_snapshot(SnapshotHook& snapshot, const std::optional<SlotSet>& only) noexcept {
  invariant(!snapshot_, "snapshots run one at a time");
  if (only) {
    keyspace_[0].flip_marks(*only);
  } else {
    keyspace_.shared().mark = !keyspace_.shared().mark;
  }
  snapshot_ = &snapshot;
}

void Dataset::replace_all(Databases databases) {
  flush(std::nullopt);
  // A running snapshot may still have the emptied ones on its list.
  for (auto& [db, database] : databases) replace(db, std::move(database));
  // Keys that have come have changed as much as those that have gone.
  if (!databases.empty())
    observers.tell([](ChangeObserver& observer) { observer.before_flush(std::nullopt); });
}

}  // namespace aerie
