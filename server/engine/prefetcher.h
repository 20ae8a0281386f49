#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "server/command/command.h"
#include "store/keyspace/database.h"
#include "store/keyspace/key_prefetcher.h"

namespace aerie {

// Asks for the memory that a batch of commands will need, in rounds, so that their cache misses overlap
// instead of following one another. It is only a hint: the commands may well find something else when they
// run.
class Prefetcher {
 public:
  static constexpr std::size_t capacity = store::KeyPrefetcher::capacity;

  void start(const store::Database& database) {
    keys_.start(database);
    has_expiring_keys_ = database.with_expiry() > 0;
    may_set_expiry_ = false;
    deep_count_ = 0;
  }
  // With more keys than this, the first ones' pages would have left the processor's nearest TLB before their
  // commands run. Those that are followed into their values touch more pages.
  bool is_full() const { return keys_.count() >= 32 || deep_count_ >= 16; }
  // Where the next key that is added will be among the keyspace's PrefetchedEntries.
  std::size_t key_count() const { return keys_.count(); }

  Slot slot_of(std::size_t key) const { return keys_.slot_of(key); }

  // The first round: the table's directory, for the request's keys. `arguments` must stay where they are
  // until finish().
  void add(const Command& command, Arguments arguments) {
    if (command.first_key == 0) {
      if (!command.keys.empty()) add_counted_keys(command, arguments);
      return;
    }
    const auto first = static_cast<std::size_t>(command.first_key);
    if (first >= arguments.size() || keys_.count() == capacity) return;
    if (command.prefetch && command.accepts(arguments.size()))
      deep_[deep_count_++] = {&command, arguments, keys_.count()};
    keys_.add(arguments[first]);
    if (has_expiring_keys_ && command.is(CommandFlag::write)) may_set_expiry_ = true;
    if (command.last_key != command.first_key) add_further_keys(command, arguments);
  }
  // The other rounds: the buckets, the entries, then what the commands want inside their values.
  void finish();

 private:
  struct Deep {
    const Command* command;
    Arguments arguments;
    std::size_t key_index;
  };

  void add_further_keys(const Command& command, Arguments arguments);
  void add_counted_keys(const Command& command, Arguments arguments);

  bool has_expiring_keys_ = false;
  bool may_set_expiry_ = false;
  std::size_t deep_count_ = 0;
  store::KeyPrefetcher keys_;
  std::array<Deep, capacity> deep_;
};

}  // namespace aerie
