#pragma once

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
#include "store/keyspace/entry.h"
#include "store/keyspace/key_sizes.h"
#include "store/keyspace/prefetched_entries.h"
#include "store/memory/reclaimer.h"
#include "store/table/table.h"

namespace aerie::store {

class KeyHandle;

// What all databases of a keyspace have in common.
struct KeyspaceState {
  explicit KeyspaceState(Time now) : epoch(now) { access.set_time(now); }

  // One seed for all, so that a hash worked out ahead of a command survives SELECT and SWAPDB.
  std::uint64_t seed = random_seed();
  // Due times count from here.
  Time epoch;
  AccessClock access;
  // New entries get this mark. A snapshot starts by flipping it, and gives it to each entry that it has
  // saved.
  bool mark = false;
  PrefetchedEntries prefetched;
};

// One numbered set of keys. They are read and changed through KeyHandle.
class Database final : public Disposable {
 public:
  explicit Database(KeyspaceState& shared) : shared_(&shared), table_(shared.seed) {}
  ~Database() override;

  // These four see keys that have expired and are not yet removed.
  const Entry* find(std::string_view key) const { return table_.find(key); }
  // Null if there is no key.
  const Entry* random(Random& random) const { return table_.random(random); }
  // As Table's, with visit(const Entry&).
  template <class Visit>
  Cursor scan(Cursor cursor, Visit visit) const {
    return table_.scan(cursor, [&](const Entry& entry) { visit(entry); });
  }
  template <class Visit>
  void for_each(Visit visit) const {
    table_.for_each([&](const Entry& entry) { visit(entry); });
  }

  std::size_t table_memory() const { return table_.memory(); }
  std::size_t size() const { return table_.size(); }
  std::size_t with_expiry() const { return with_expiry_; }
  std::size_t with_expiring_fields() const { return with_expiring_fields_; }
  // For a database that has keys. It leaves out those that a KeyHandle is changing.
  const KeySizes& sizes() const { return *sizes_; }
  // Over the keys that have one; zero if none has.
  std::chrono::milliseconds mean_time_to_live(Time now) const;

  // A step of a snapshot's walk: calls save(const Entry&) for those entries of a bucket that lack the
  // keyspace's mark, and gives it to them.
  template <class Save>
  Cursor save_unmarked(Cursor cursor, Save save) {
    return table_.scan(cursor, [&](Entry& entry) {
      if (entry.mark() == shared_->mark) return;
      save(std::as_const(entry));
      entry.set_mark(shared_->mark);
    });
  }

  // For loading.
  void prefetch_bucket(std::string_view key) const { table_.prefetch_bucket(table_.hash(key)); }
  // See Directory::make_room().
  std::optional<Cursor> make_room(Cursor cursor, std::size_t keys) { return table_.make_room(cursor, keys); }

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
  friend class Value;
  friend class KeyHandle;
  friend class KeyPrefetcher;

  Tick tick_of(Time time) const;
  Due due_of(const Entry& entry) const;
  void note_expiry(std::uint64_t hash, Time time) { table_.note_due(hash, Due(tick_of(time), true)); }
  void note_field_expiry(std::uint64_t hash, Time time) { table_.note_due(hash, Due(tick_of(time), false)); }
  void count_expiry(Expiry before, Expiry after);

  // If it throws, the entry's own bytes have been freed.
  void insert(Entry* entry, std::uint64_t hash);
  void replace(const Entry* old, Entry* entry, std::uint64_t hash) noexcept;
  void erase(Entry* entry, std::uint64_t hash, Cause cause) noexcept;
  void redirect_handles(std::string_view key, Entry* entry) noexcept;

  KeyspaceState* shared_;
  Table<Entry> table_;
  KeyHandle* open_handles_ = nullptr;
  // Made by the first change, since most databases never have one.
  std::unique_ptr<KeySizes> sizes_;
  std::size_t with_expiry_ = 0;
  std::size_t with_expiring_fields_ = 0;
  bool has_due_times_of_keys_ = false;
  __int128_t sum_of_expiries_ = 0;
};

}  // namespace aerie::store
