#include "server/engine/prefetcher.h"

#include <algorithm>
#include <span>

#include "store/keyspace/value.h"

namespace aerie {

void Prefetcher::add_further_keys(const Command& command, Arguments arguments) {
  const auto size = static_cast<int>(arguments.size());
  const int last = command.last_key < 0 ? size + command.last_key : std::min(command.last_key, size - 1);
  for (int at = command.first_key + command.key_step; at <= last && keys_.count() < capacity;
       at += command.key_step) {
    keys_.add(arguments[static_cast<std::size_t>(at)]);
  }
}

void Prefetcher::add_counted_keys(const Command& command, Arguments arguments) {
  const KeySpec& spec = command.keys.front();
  auto at = static_cast<std::size_t>(spec.index);
  if (spec.extent != KeySpec::Extent::counted || at >= arguments.size()) return;
  std::int64_t left = parse_integer(arguments[at++]).value_or(0);
  for (; left > 0 && at < arguments.size() && keys_.count() < capacity;
       at += static_cast<std::size_t>(spec.step), --left) {
    keys_.add(arguments[at]);
  }
}

void Prefetcher::finish() {
  const std::span<store::Entry* const> entries = keys_.finish(may_set_expiry_);
  for (int round = 0; deep_count_ > 0; ++round) {
    std::size_t unfinished = 0;
    for (const Deep& one : std::span(deep_).first(deep_count_)) {
      const store::Entry* entry = entries[one.key_index];
      if (entry && one.command->prefetch(store::ReadOnlyValue(*entry), one.arguments, round))
        deep_[unfinished++] = one;
    }
    deep_count_ = unfinished;
  }
}

}  // namespace aerie
