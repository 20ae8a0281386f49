#include "store/keyspace/key_prefetcher.h"

#include <algorithm>

namespace aerie::store {
namespace {

// Beyond the two cache lines that a look-up asks for.
bool is_long_string(const Entry* entry) {
  return entry && entry->is(Type::string) &&
         (entry->usual_size() > 2 * cache_line - 32 || entry->form() == Form::outside);
}

// This round must wait for every entry, which costs short strings more than it gains. So the first entry,
// which its command is about to wait for anyway, stands for all.
void prefetch_long_strings(std::span<Entry* const> entries) {
  // The processor's own prefetcher takes over on a longer run.
  constexpr std::size_t maximum = 512;
  const auto first = std::find_if(entries.begin(), entries.end(), [](const Entry* entry) { return entry; });
  if (first == entries.end() || !is_long_string(*first)) return;
  for (const Entry* entry : entries) {
    if (!is_long_string(entry)) continue;
    if (entry->form() == Form::outside) {
      prefetch(entry->bytes().data(), std::min(entry->bytes().size(), maximum));
    } else {
      prefetch(reinterpret_cast<const char*>(entry) + cache_line, entry->usual_size() - cache_line);
    }
  }
}

}  // namespace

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
  prefetch_long_strings(entries);
  return entries;
}

}  // namespace aerie::store
