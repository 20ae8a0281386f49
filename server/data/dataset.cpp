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
  invariant(snapshot_ != nullptr, "only a running snapshot leaves entries unmarked");
  const store::Cause cause = use == Use::remove ? store::Cause::deletion : store::Cause::change;
  snapshot_->before_change(handle.database(), handle.entry(), cause);
  handle.entry().set_mark(keyspace_.shared().mark);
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
    if (keyspace_[index].size() == 0) continue;
    changes_ += static_cast<std::int64_t>(keyspace_[index].size());
    discard(keyspace_.exchange(index));
  }
  if (db) return;
  for (const auto& tell : flushall_listeners_) tell();
}

void Dataset::discard(std::unique_ptr<store::Database> database) const {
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

Digest Dataset::digest() const { return store::digest_of(keyspace_); }

std::uint64_t Dataset::compact_value(int db, std::string_view key, std::uint64_t cursor) {
  const store::Entry* entry = keyspace_[db].find(key);
  return entry && entry->form() == store::Form::object ? entry->object()->compact_some(cursor) : 0;
}

void Dataset::begin_snapshot(SnapshotHook& snapshot) noexcept {
  invariant(!snapshot_, "snapshots run one at a time");
  keyspace_.shared().mark = !keyspace_.shared().mark;
  snapshot_ = &snapshot;
}

void Dataset::replace_all(Databases databases) {
  flush(std::nullopt);
  // A running snapshot may still have the emptied ones on its list.
  for (auto& [db, database] : databases) discard(keyspace_.exchange(db, std::move(database)));
  // Keys that have come have changed as much as those that have gone.
  if (!databases.empty())
    observers.tell([](ChangeObserver& observer) { observer.before_flush(std::nullopt); });
}

}  // namespace aerie
