#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "server/command/command.h"
#include "store/keyspace/database.h"

namespace aerie {

// Asks for the memory that a batch of commands will need, in rounds, so that their cache misses overlap
// instead of following one another. It is only a hint: the commands may well find something else when they
// run.
class Prefetcher {
 public:
  static constexpr std::size_t capacity = store::Leads::capacity;

  void start(const store::Database& database) {
    database_ = &database;
    table_ = &database.table();
    has_expiring_keys_ = database.with_expiry() > 0;
    may_set_expiry_ = false;
    key_count_ = deep_count_ = 0;
  }
  // With more keys than this, the first ones' pages would have left the processor's nearest TLB before their
  // commands run. Those that are followed into their values touch more pages.
  bool is_full() const { return key_count_ >= 32 || deep_count_ >= 16; }
  // The number of the lead for the next key that is added.
  std::size_t key_count() const { return key_count_; }

  // The first round: the table's directory, for the request's keys. `arguments` must stay where they are
  // until finish().
  void add(const Command& command, Arguments arguments) {
    if (command.first_key == 0) {
      if (!command.keys.empty()) add_counted_keys(command, arguments);
      return;
    }
    const auto first = static_cast<std::size_t>(command.first_key);
    if (first >= arguments.size() || key_count_ == capacity) return;
    if (command.prefetch && command.accepts(arguments.size()))
      deep_[deep_count_++] = {&command, arguments, key_count_};
    add_key(arguments[first]);
    if (has_expiring_keys_ && command.is(CommandFlag::write)) may_set_expiry_ = true;
    if (command.last_key != command.first_key) add_further_keys(command, arguments);
  }
  // The other rounds: the buckets, the entries, then what the commands want inside their values. The entries
  // become `leads`.
  void finish(store::Leads& leads);

 private:
  struct Deep {
    const Command* command;
    Arguments arguments;
    std::size_t key_index;
  };

  void add_key(std::string_view key) {
    const std::uint64_t hash = hashes_[key_count_++] = table_->hash(key);
    table_->prefetch_segment(hash);
  }
  void find_entries(std::span<store::Entry*> entries) const;
  void add_further_keys(const Command& command, Arguments arguments);
  void add_counted_keys(const Command& command, Arguments arguments);

  const store::Database* database_ = nullptr;
  const store::Table<store::Entry>* table_ = nullptr;
  bool has_expiring_keys_ = false;
  bool may_set_expiry_ = false;
  std::size_t key_count_ = 0;
  std::size_t deep_count_ = 0;
  std::array<std::uint64_t, capacity> hashes_;
  std::array<Deep, capacity> deep_;
};

}  // namespace aerie
