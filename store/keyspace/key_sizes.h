#pragma once

#include <array>
#include <cstddef>

#include "store/keyspace/entry.h"

namespace aerie::store {

// How many keys of each type have each order of length: the bytes of a string, or the items of a collection.
class KeySizes {
 public:
  // Order 0 is for the length 0, and order n for lengths from 2 ^ (n - 1) to just below 2 ^ n.
  static constexpr std::size_t orders = 48;

  std::size_t count(Type type, std::size_t order) const {
    return counts_[static_cast<std::size_t>(type)][order];
  }
  bool has_any(Type type) const {
    return counts_[static_cast<std::size_t>(type)] != std::array<std::size_t, orders>{};
  }
  void add(const Entry& entry) { ++count_for(entry); }
  // The entry is as it was when it was added.
  void remove(const Entry& entry) { --count_for(entry); }

 private:
  std::size_t& count_for(const Entry& entry);

  std::array<std::array<std::size_t, orders>, all_types.size()> counts_{};
};

}  // namespace aerie::store
