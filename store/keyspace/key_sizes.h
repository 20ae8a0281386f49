#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/slots.h"
#include "store/keyspace/entry.h"

namespace aerie::store {

// How many keys of each type have each order of length: the bytes of a string, or the items of a collection.
// If asked to, it also counts the memory of each slot.
class KeySizes {
 public:
  // Order 0 is for the length 0, and order n for lengths from 2 ^ (n - 1) to just below 2 ^ n.
  static constexpr std::size_t orders = 48;

  explicit KeySizes(bool counts_slots) : memory_by_slot_(counts_slots ? slot_count : 0) {}

  std::size_t count(Type type, std::size_t order) const {
    return counts_[static_cast<std::size_t>(type)][order];
  }
  bool has_any(Type type) const {
    return counts_[static_cast<std::size_t>(type)] != std::array<std::size_t, orders>{};
  }
  std::size_t memory_of(Slot slot) const {
    return static_cast<std::size_t>(std::max<std::int64_t>(memory_by_slot_.at(slot), 0));
  }

  void add(const Entry& entry) {
    ++count_for(entry);
    if (!memory_by_slot_.empty()) [[unlikely]]
      count_memory(entry, 1);
  }
  // The entry is as it was when it was added.
  void remove(const Entry& entry) {
    remove_length(entry);
    if (!memory_by_slot_.empty()) [[unlikely]]
      count_memory(entry, -1);
  }
  // The two halves of that, for slots that go as a whole.
  void remove_length(const Entry& entry) { --count_for(entry); }
  void forget_memory_of(const SlotSet& slots);

 private:
  std::size_t& count_for(const Entry& entry);
  void count_memory(const Entry& entry, int sign);

  std::array<std::array<std::size_t, orders>, all_types.size()> counts_{};
  std::vector<std::int64_t> memory_by_slot_;
};

}  // namespace aerie::store
