#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "store/keyspace/access_clock.h"
#include "store/keyspace/big_keys.h"
#include "store/keyspace/entry.h"
#include "store/keyspace/key_sizes.h"
#include "store/keyspace/prefetched_entries.h"
#include "store/keyspace/slot_tables.h"
#include "store/memory/reclaimer.h"
#include "store/table/table.h"

namespace aerie::store {

class KeyHandle;

enum class Layout : std::uint8_t {
  one_table,
  by_slot,
  by_slot_with_memory,  // Each slot's bytes are counted too.
};

// What all databases of a keyspace have in common.
struct KeyspaceState {
  KeyspaceState(Time now, Layout chosen) : layout(chosen), epoch(now) { access.set_time(now); }

  Layout layout;

  // One seed for all, so that a hash worked out ahead of a command survives SELECT and SWAPDB.
  std::uint64_t seed = random_seed();
  // Due times count from here.
  Time epoch;
  AccessClock access;
  // New entries get this mark. A snapshot starts by flipping it, and gives it to each entry that it has
  // saved.
  bool mark = false;
  PrefetchedEntries prefetched;
  BigKeys big_keys;
};

// The hashes from `start` to just below `end`, as a table's cursors.
struct HashRange {
  Cursor start = 0;
  Cursor end = 0;
};

// One numbered set of keys, in one table or in SlotTables. They are read and changed through KeyHandle.
class Database final : public Disposable {
 public:
  // Whether a walk covers the slots of hide_slots().
  enum class Hidden : bool { skipped, included };

  explicit Database(KeyspaceState& shared);
  ~Database() override;

  // These four see keys that have expired and are not yet removed.
  const Entry* find(std::string_view key) const {
    const std::uint64_t key_hash = hash(key);
    return table_for(key_hash).find(key, key_hash);
  }
  // Null if there is no key.
  const Entry* random(Random& random) const {
    return slots_ ? slots_->random(random) : table_.random(random);
  }
  // As Table's, with visit(const Entry&).
  template <class Visit>
  Cursor scan(Cursor cursor, Visit visit, Hidden hidden = Hidden::skipped) const {
    const auto step = [&](const Table<Entry>& table, Cursor position) {
      return table.scan(position, [&](const Entry& entry) { visit(entry); });
    };
    return walk_tables(cursor, hidden, step);
  }
  template <class Visit>
  void for_each(Visit visit) const {
    Cursor cursor = 0;
    do {
      cursor = scan(cursor, [&](const Entry& entry) { visit(entry); });
    } while (cursor != 0);
  }
  // As scan(), with visit(const Entry&, its hash), for the keys of that range in each table. It gives none
  // twice.
  template <class Visit>
  Cursor scan_range(Cursor cursor, HashRange range, Visit visit) const {
    const auto step = [&](const Table<Entry>& table, Cursor position) {
      position = std::max(position, range.start);
      const Cursor next = table.scan(position, [&](const Entry& entry) {
        const std::uint64_t key_hash = hash(entry.key());
        const Cursor own = Directory::cursor_of(key_hash);
        if (own >= position && own < range.end) visit(entry, key_hash);
      });
      return next < range.end ? next : 0;
    };
    return walk_tables(cursor, Hidden::skipped, step);
  }
  // All cursors are below this.
  Cursor cursor_limit() const { return slots_ ? SlotTables::cursor_limit : Directory::cursor_limit; }

  std::size_t table_memory() const { return slots_ ? slots_->memory() : table_.memory(); }
  std::size_t size() const { return slots_ ? slots_->visible_size() : table_.size(); }
  std::size_t size_with_hidden() const { return slots_ ? slots_->size() : table_.size(); }
  // Whether sample() may find a key with an expiry. The counts below also cover hidden slots, and slots that
  // have been taken and are not yet freed.
  bool may_have_volatile() const { return !slots_ || !slots_->may_be_volatile.empty(); }
  std::size_t with_expiry() const { return with_expiry_; }
  std::size_t with_expiring_fields() const { return with_expiring_fields_; }
  // For a database that has keys. It leaves out those that a KeyHandle is changing.
  const KeySizes& sizes() const { return *sizes_; }
  // Over the keys that have one; zero if none has.
  std::chrono::milliseconds mean_time_to_live(Time now) const;

  // For the list of BigKeys.
  const Entry* find_by_hash(std::uint64_t key_hash) const;
  void prefetch_by_hash(std::uint64_t key_hash) const { table_for(key_hash).prefetch_bucket(key_hash); }
  bool has_listed_keys() const { return big_keys_.members > 0; }
  std::size_t unlisted_bytes_at_most() const { return relisting_ ? SIZE_MAX : big_keys_.floor; }
  // A step of a walk that lowers the floor again. False once it is over.
  bool relist_some();
  void unlist_keys() noexcept {
    if (has_listed_keys()) shared_->big_keys.remove_all_of(*this);
  }

  bool hides(std::string_view key) const { return slots_ && slots_->is_hidden(slot_of(key)); }
  // For a layout by slot.
  bool is_by_slot() const { return slots_ != nullptr; }
  const SlotTables& slots() const { return *slots_; }
  void hide_slots(const SlotSet& slots) { slots_->hide(slots); }
  // Makes the entries of these slots unsaved.
  void flip_marks(const SlotSet& slots) { slots_->flipped_marks = slots_->flipped_marks ^ slots; }
  // Gives their keys as a database that is good only for a snapshot's walk, and for reclaim(). No KeyHandle
  // may be open.
  std::unique_ptr<Database> take_slots(const SlotSet& slots);

  // A step of a snapshot's walk, over all keys or those of some slots: calls save(const Entry&) for those
  // entries of a bucket that are unsaved, and marks them.
  template <class Save>
  Cursor save_unmarked(Cursor cursor, const std::optional<SlotSet>& only, Save save) {
    const auto step = [&](Table<Entry>& table, bool saved, Cursor position) {
      return table.scan(position, [&](Entry& entry) {
        if (entry.mark() == saved) return;
        save(std::as_const(entry));
        entry.set_mark(saved);
      });
    };
    if (!slots_) return step(table_, shared_->mark, cursor);
    return SlotTables::walk(only ? *only : slots_->occupied(), cursor, [&](Slot slot, Cursor position) {
      return step((*slots_)[slot], saved_mark_of(slot), position);
    });
  }

  // For loading.
  void prefetch_bucket(std::string_view key) const { prefetch_by_hash(hash(key)); }
  // See Directory::make_room(). A count says nothing of how keys are spread over slots.
  std::optional<Cursor> make_room(Cursor cursor, std::size_t keys) {
    return slots_ ? std::nullopt : table_.make_room(cursor, keys);
  }

  // A step of the walk that finds what has expired. Adds to `keys` those of the next due bucket from `cursor`
  // on that have expired, or have a field that has, and gives the next cursor. 0 starts and ends a walk.
  // For a key that it leaves in place, the caller then calls note_due().
  Cursor collect_due(Cursor cursor, Time now, std::vector<std::string>& keys);
  void note_due(const Entry& entry);

  // A step of eviction's endless walk: adds a few entries to `sample`, and gives the next cursor. With
  // `only_expiring`, it goes straight to those that have an expiry.
  Cursor sample(Cursor cursor, bool only_expiring, std::vector<const Entry*>& sample);
  // Keys that once had an expiry leave due times behind, which that walk frees. True until it has.
  bool has_due_times_of_keys() const { return has_due_times_of_keys_; }

  // A step of compaction's walk, with no KeyHandle open. Adds to `collections` the keys whose values then
  // need Collection::relocate_some().
  Cursor relocate_some(Cursor cursor, std::vector<std::string>& collections);

  // From a few keys, since nothing counts a database's bytes.
  std::size_t memory() const override;
  bool memory_is_estimated() const override { return true; }
  bool dispose_some() override;

 private:
  friend class BigKeys;
  friend class Value;
  friend class KeyHandle;
  friend class KeyPrefetcher;

  std::uint64_t hash(std::string_view key) const {
    return slots_ ? SlotTables::with_slot(table_.hash(key), slot_of(key)) : table_.hash(key);
  }
  Table<Entry>& table_for(std::uint64_t hash) {
    return slots_ ? (*slots_)[SlotTables::slot_in_hash(hash)] : table_;
  }
  const Table<Entry>& table_for(std::uint64_t hash) const {
    return const_cast<Database&>(*this).table_for(hash);
  }
  bool saved_mark_of(Slot slot) const { return shared_->mark != slots_->flipped_marks.contains(slot); }
  bool saved_mark_for(std::uint64_t hash) const {
    return slots_ ? saved_mark_of(SlotTables::slot_in_hash(hash)) : shared_->mark;
  }

  Tick tick_of(Time time) const;
  Due due_of(const Entry& entry) const;
  Cursor collect_due_in(Table<Entry>& table, Cursor bucket, Time now, std::vector<std::string>& keys);
  // Nothing if the table has no more.
  std::optional<Cursor> sample_volatile_in(Table<Entry>& table, Cursor cursor,
                                           std::vector<const Entry*>& sample);
  void note_due(std::uint64_t hash, Due due) {
    table_for(hash).note_due(hash, due);
    if (slots_ && due.is_volatile()) slots_->note_volatile(SlotTables::slot_in_hash(hash));
  }
  void note_expiry(std::uint64_t hash, Time time) { note_due(hash, Due(tick_of(time), true)); }
  void note_field_expiry(std::uint64_t hash, Time time) { note_due(hash, Due(tick_of(time), false)); }
  // One step(table, its own cursor) of a walk of the one table, or of those of the slots.
  template <class Step>
  Cursor walk_tables(Cursor cursor, Hidden hidden, Step step) const {
    if (!slots_) return step(table_, cursor);
    return SlotTables::walk(hidden == Hidden::included ? slots_->occupied() : slots_->visible(), cursor,
                            [&](Slot slot, Cursor position) { return step((*slots_)[slot], position); });
  }
  void list_if_big(const Entry& entry) noexcept {
    if (BigKeys::may_pass(entry, big_keys_.floor) && !shared_->big_keys.was_just_added(entry) &&
        entry.memory() > big_keys_.floor) [[unlikely]]
      list(entry);
  }
  void list(const Entry& entry) noexcept;
  void uncount_expiries(const Entry& entry);
  void count_expiry(Expiry before, Expiry after);

  // If it throws, the entry's own bytes have been freed.
  void insert(Entry* entry, std::uint64_t hash);
  void replace(const Entry* old, Entry* entry, std::uint64_t hash) noexcept;
  void erase(Entry* entry, std::uint64_t hash, Cause cause) noexcept;
  void redirect_handles(std::string_view key, Entry* entry) noexcept;

  KeyspaceState* shared_;
  // With a layout by slot it stays empty, and only hashes keys.
  Table<Entry> table_;
  std::unique_ptr<SlotTables> slots_;
  KeyHandle* open_handles_ = nullptr;
  // Made by the first change, since most databases never have one.
  std::unique_ptr<KeySizes> sizes_;
  BigKeys::Share big_keys_;
  std::optional<Cursor> relisting_;
  std::size_t with_expiry_ = 0;
  std::size_t with_expiring_fields_ = 0;
  bool has_due_times_of_keys_ = false;
  __int128_t sum_of_expiries_ = 0;
  // Keys that take_slots() has given away leave these counts only as they are freed, if their origin still
  // lives then. It alone owns the link.
  std::shared_ptr<Database*> link_to_this_;
  std::weak_ptr<Database*> origin_;
};

}  // namespace aerie::store
