#include "server/engine/prefetcher.h"

#include <algorithm>
#include <span>

#include "store/keyspace/value.h"

namespace aerie {

void Prefetcher::add_further_keys(const Command& command, Arguments arguments) {
  const auto size = static_cast<int>(arguments.size());
  const int last = command.last_key < 0 ? size + command.last_key : std::min(command.last_key, size - 1);
  for (int at = command.first_key + command.key_step; at <= last && key_count_ < capacity;
       at += command.key_step) {
    add_key(arguments[static_cast<std::size_t>(at)]);
  }
}

void Prefetcher::add_counted_keys(const Command& command, Arguments arguments) {
  const KeySpec& spec = command.keys.front();
  auto at = static_cast<std::size_t>(spec.index);
  if (spec.extent != KeySpec::Extent::counted || at >= arguments.size()) return;
  std::int64_t left = store::parse_integer(arguments[at++]).value_or(0);
  for (; left > 0 && at < arguments.size() && key_count_ < capacity;
       at += static_cast<std::size_t>(spec.step), --left) {
    add_key(arguments[at]);
  }
}

void Prefetcher::finish(store::Leads& leads) {
  const std::span<store::Entry*> entries = leads.renew(*database_, key_count_);
  find_entries(entries);
  for (int round = 0; deep_count_ > 0; ++round) {
    std::size_t unfinished = 0;
    for (const Deep& one : std::span(deep_).first(deep_count_)) {
      const store::Entry* entry = entries[one.key_index];
      if (entry && one.command->prefetch(store::Peek(*entry), one.arguments, round))
        deep_[unfinished++] = one;
    }
    deep_count_ = unfinished;
  }
}

void Prefetcher::find_entries(std::span<store::Entry*> entries) const {
  const store::Directory& table = *table_;
  std::array<const store::Bucket*, capacity> homes;
  for (std::size_t key = 0; key < entries.size(); ++key)
    store::prefetch_line(homes[key] = &table.home_of(hashes_[key]));
  if (may_set_expiry_) {
    for (std::size_t key = 0; key < entries.size(); ++key) table.prefetch_due(hashes_[key]);
  }
  std::array<std::size_t, capacity> spilled;
  std::size_t spilled_count = 0;
  for (std::size_t key = 0; key < entries.size(); ++key) {
    const auto guess = store::Directory::prefetch_node(*homes[key], hashes_[key]);
    entries[key] = reinterpret_cast<store::Entry*>(guess.node);
    spilled[spilled_count] = key;
    spilled_count += guess.may_have_spilled;
  }
  for (const std::size_t key : std::span(spilled).first(spilled_count))
    entries[key] = reinterpret_cast<store::Entry*>(table.prefetch_spilled_node(hashes_[key]));
}

}  // namespace aerie
