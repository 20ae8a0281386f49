#include "server/engine/prefetcher.h"

#include <algorithm>
#include <span>

#include "store/value.h"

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

void Prefetcher::finish() {
  const std::span<const std::uint64_t> hashes(hashes_.data(), key_count_);
  for (const std::uint64_t hash : hashes) table_->prefetch_bucket(hash);
  if (may_set_expiry_) {
    for (const std::uint64_t hash : hashes) table_->prefetch_due(hash);
  }
  std::array<std::uint64_t, capacity> spilled;
  std::size_t spilled_count = 0;
  for (const std::uint64_t hash : hashes) {
    if (table_->prefetch_node(hash)) spilled[spilled_count++] = hash;
  }
  for (const std::uint64_t hash : std::span(spilled).first(spilled_count))
    table_->prefetch_spilled_node(hash);
  for (Deep& one : std::span(deep_).first(deep_count_)) {
    one.entry =
        table_->find(one.arguments[static_cast<std::size_t>(one.command->first_key)], hashes_[one.key_index]);
  }
  for (int round = 0; deep_count_ > 0; ++round) {
    std::size_t unfinished = 0;
    for (const Deep& one : std::span(deep_).first(deep_count_)) {
      if (one.entry && one.command->prefetch(store::Peek(*one.entry), one.arguments, round))
        deep_[unfinished++] = one;
    }
    deep_count_ = unfinished;
  }
}

}  // namespace aerie
