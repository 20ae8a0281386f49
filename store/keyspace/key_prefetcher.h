#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "store/keyspace/database.h"

namespace aerie::store {

// Looks up many keys of one database in rounds, so that their cache misses overlap: the table's directory,
// then the buckets, then the entries.
class KeyPrefetcher {
 public:
  static constexpr std::size_t capacity = PrefetchedEntries::capacity;

  void start(const Database& database) {
    database_ = &database;
    count_ = 0;
  }
  std::size_t count() const { return count_; }
  // While count() is below `capacity`.
  void add(std::string_view key) {
    const std::uint64_t hash = hashes_[count_++] = database_->hash(key);
    if (database_->is_by_slot()) {
      prefetch(&database_->table_for(hash), sizeof(Directory));
    } else {
      database_->table_.prefetch_segment(hash);
    }
  }
  // With a layout by slot: that of a key that has been added.
  Slot slot_of(std::size_t key) const { return SlotTables::slot_in_hash(hashes_[key]); }
  // Gives a guess at each key's entry, or null, and leaves these to the keyspace as its PrefetchedEntries.
  std::span<Entry* const> finish(bool may_set_expiry);

 private:
  template <class TableFor>
  std::span<Entry* const> finish(bool may_set_expiry, TableFor table_for);

  const Database* database_ = nullptr;
  std::size_t count_ = 0;
  std::array<std::uint64_t, capacity> hashes_;
};

}  // namespace aerie::store
