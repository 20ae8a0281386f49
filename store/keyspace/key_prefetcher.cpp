#include "store/keyspace/key_prefetcher.h"

namespace aerie::store {

std::span<Entry* const> KeyPrefetcher::finish(bool may_set_expiry) {
  const Directory& table = database_->table_;
  const std::span<Entry*> entries = database_->shared_->prefetched.renew(*database_, count_);
  std::array<const Bucket*, capacity> homes;
  for (std::size_t key = 0; key < entries.size(); ++key)
    prefetch_line(homes[key] = &table.home_of(hashes_[key]));
  if (may_set_expiry) {
    for (std::size_t key = 0; key < entries.size(); ++key) table.prefetch_due(hashes_[key]);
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
    entries[key] = reinterpret_cast<Entry*>(table.prefetch_spilled_node(hashes_[key]));
  return entries;
}

}  // namespace aerie::store
