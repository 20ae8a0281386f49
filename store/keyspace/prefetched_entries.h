#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "store/keyspace/entry.h"

namespace aerie::store {

class Database;

// The entries that prefetching has come upon, in the order that their keys will probably be opened. A right
// one saves a look-up, and a wrong one costs a comparison.
class PrefetchedEntries {
 public:
  static constexpr std::size_t capacity = 128;

  // Places for new entries. Each must be set to an entry of `owner`, or to null, before any key is opened.
  std::span<Entry*> renew(const Database& owner, std::size_t count) {
    owner_ = &owner;
    count_ = count;
    next_ = 0;
    return {entries_.data(), count};
  }
  void seek(std::size_t index) { next_ = index; }
  // Called whenever an entry moves or leaves the keyspace.
  void forget() { owner_ = nullptr; }

  // The next entry if it has this key, or else null.
  [[gnu::always_inline]] Entry* take(const Database& database, std::string_view key) {
    if (&database != owner_ || next_ >= count_) return nullptr;
    Entry* entry = entries_[next_++];
    return entry && same_bytes(entry->key(), key) ? entry : nullptr;
  }

 private:
  const Database* owner_ = nullptr;
  std::size_t next_ = 0;
  std::size_t count_ = 0;
  std::array<Entry*, capacity> entries_{};
};

}  // namespace aerie::store
