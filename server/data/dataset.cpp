#include "server/data/dataset.h"

#include <string>
#include <vector>

namespace aerie {

void Dataset::announce(const Change& change) const {
  observers.tell([&](ChangeObserver& observer) { observer.on_change(change); });
}

[[gnu::noinline]] void Dataset::count_miss(const store::Slot& slot, int db, Use use) {
  ++counters_.keyspace_misses;
  if (!observers.empty() && use != Use::probe) announce({db, slot.key(), Event::keymiss});
}

[[gnu::noinline]] void Dataset::hand_to_snapshot(store::Slot& slot, Use use) const {
  snapshot->before_change(slot, use == Use::remove ? store::Cause::deletion : store::Cause::change);
}

bool Dataset::has_expired_fields(const store::Entry& entry) const {
  return entry.has_expiring_fields() && entry.object()->next_field_expiry().value_or(now_) < now_;
}

[[gnu::noinline]] void Dataset::apply_expiry(store::Slot& slot, int db, Use use, Scope& scope) {
  const bool key_has_expired = slot.entry().expired_by(now_);
  const bool is_due = key_has_expired || (!scope.leaves_expired_fields && has_expired_fields(slot.entry()));
  if (!is_due || scope.session.is_obeyed()) return;
  if (removes_expired() || use >= Use::write) {
    expire(slot, db);
  } else if (key_has_expired) {
    slot.hide();
  }
  if (slot.exists() && has_expired_fields(slot.entry())) scope.leaves_expired_fields = true;
}

bool Dataset::expire(store::Slot& slot, int db) {
  constexpr std::size_t fields_per_batch = 128;
  if (slot.entry().expired_by(now_)) {
    ++counters_.expired_keys;
    remove(slot, db, Event::expired);
  } else if (has_expired_fields(slot.entry())) {
    slot.begin_change();
    let_snapshot_save(slot, Use::write);
    const std::vector<std::string> names =
        slot.entry().object()->remove_expired_fields(now_, fields_per_batch);
    if (!slot.entry().object()->next_field_expiry()) slot.set_variant(false);
    note_expired_fields(slot, db, std::vector<std::string_view>(names.begin(), names.end()));
  }
  return slot.exists() && has_expired_fields(slot.entry());
}

void Dataset::note_expired_fields(store::Slot& slot, int db, Arguments fields) {
  if (fields.empty()) return;
  counters_.expired_subkeys += fields.size();
  propagator_.add_for_all(db, {"HDEL", slot.key()}, fields);
  announce({db, slot.key(), Event::hexpired, nullptr, fields});
  if (!slot.is_spent()) return;
  slot.erase();
  announce({db, slot.key(), Event::del});
}

void Dataset::evict(store::Slot& slot, int db) {
  ++counters_.evicted_keys;
  remove(slot, db, Event::evicted);
}

void Dataset::remove(store::Slot& slot, int db, Event event) {
  slot.begin_change();
  let_snapshot_save(slot, Use::remove);
  propagator_.add_for_all(db, {"DEL", slot.key()});
  slot.erase();
  announce({db, slot.key(), event});
}

void Dataset::flush(std::optional<int> db) {
  observers.tell([&](ChangeObserver& observer) { observer.before_flush(db); });
  for (int index = db.value_or(0); index <= db.value_or(keyspace.count() - 1); ++index) {
    if (keyspace[index].size() == 0) continue;
    changes += static_cast<std::int64_t>(keyspace[index].size());
    discard(keyspace.exchange(index));
  }
  if (!db && on_flushall) on_flushall();
}

void Dataset::discard(std::unique_ptr<store::Database> database) const {
  snapshot ? snapshot->inherit(std::move(database)) : store::reclaim(std::move(database));
}

void Dataset::swap(int a, int b) {
  observers.tell([&](ChangeObserver& observer) { observer.before_swap(a, b); });
  keyspace.swap(a, b);
  ++changes;
}

}  // namespace aerie
