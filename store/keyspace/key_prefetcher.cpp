#include "store/keyspace/key_prefetcher.h"

namespace aerie::store {

std::span<Entry* const> KeyPrefetcher::finish(bool may_set_expiry) {
  if (!database_->is_by_slot())
    return finish(may_set_expiry,
                  [&table = database_->table_](std::uint64_t) -> const Directory& { return table; });
  const auto table_for = [&slots = database_->slots()](std::uint64_t hash) -> const Directory& {
    return slots[SlotTables::slot_in_hash(hash)];
  };
  // The first round has only reached each slot's table.
  for (const std::uint64_t hash : std::span(hashes_).first(count_)) table_for(hash).prefetch_segment(hash);
  return finish(may_set_expiry, table_for);
}

template <class TableFor>
std::span<Entry* const> KeyPrefetcher::finish(bool may_set_expiry, TableFor table_for) {
  const std::span<Entry*> entries = database_->shared_->prefetched.renew(*database_, count_);
  std::array<const Bucket*, capacity> homes;
  for (std::size_t key = 0; key < entries.size(); ++key)
    prefetch_line(homes[key] = &table_for(hashes_[key]).home_of(hashes_[key]));
  if (may_set_expiry) {
    for (std::size_t key = 0; key < entries.size(); ++key) table_for(hashes_[key]).prefetch_due(hashes_[key]);
  }
  std::array<std::size_t, capacity> spilled;
  std::size_t spilled_count = 0;
  for (std::size_t key = 0; key < entries.size(); ++key) {
    const auto guess = Directory::prefetch_node(*homes[key], hashes_[key]);
    entries[key] = reinterpret_cast<Entry*>(guess.node);
    spilled[spilled_count] = key;
    spilled_count += guess.may_have_spilled;
  }
  for (const std::size_t key : std::span(spilled).first(spilled_count))
    entries[key] = reinterpret_cast<Entry*>(table_for(hashes_[key]).prefetch_spilled_node(hashes_[key]));
  return entries;
}

}  // namespace aerie::store
