#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/random.h"
#include "base/slots.h"
#include "store/keyspace/entry.h"
#include "store/table/table.h"

namespace aerie::store {

// A cluster node's keys: a table for each slot, so that a slot can be counted, listed, saved and dropped
// alone. The slot rides in bits of the key's hash that no table reads, and in the top bits of a cursor:
//
//   hash    | position in the table (39) | unused (3) | slot (14) | tag (8) |
//   cursor  | unused (11) | slot (14) | position in the table (39) |
class SlotTables {
 public:
  static constexpr Cursor cursor_limit = slot_count * Directory::cursor_limit;

  static std::uint64_t with_slot(std::uint64_t hash, Slot slot) {
    return (hash & ~((slot_count - 1) << 8)) | std::uint64_t{slot} << 8;
  }
  static Slot slot_in_hash(std::uint64_t hash) { return static_cast<Slot>((hash >> 8) % slot_count); }
  static Slot slot_in_cursor(Cursor cursor) { return static_cast<Slot>(cursor / Directory::cursor_limit); }
  static Cursor start_of(std::size_t slot) { return slot * Directory::cursor_limit % cursor_limit; }

  explicit SlotTables(std::uint64_t seed);
  SlotTables(const SlotTables&) = delete;
  SlotTables& operator=(const SlotTables&) = delete;
  ~SlotTables();

  Table<Entry>& operator[](Slot slot) { return tables_[slot]; }
  const Table<Entry>& operator[](Slot slot) const { return tables_[slot]; }
  std::size_t memory() const;

  // A hidden slot's keys can be opened by name, and snapshots have them, but nothing else sees them.
  void hide(const SlotSet& slots);
  bool is_hidden(Slot slot) const { return hidden_.contains(slot); }
  std::size_t size() const { return size_; }
  std::size_t size_of(const SlotSet& slots) const;
  std::size_t visible_size() const { return visible_size_; }
  // The slots that have keys, and those of them that are not hidden.
  const SlotSet& occupied() const { return occupied_; }
  const SlotSet& visible() const { return visible_; }
  // A fair pick among the visible keys, or null.
  const Entry* random(Random& random) const;

  // After a table has gained or lost a key.
  void count_insertion(Slot slot);
  void count_removal(Slot slot);

  // Visible slots that may have a key with an expiry. Eviction's walk takes out those that do not.
  SlotSet may_be_volatile;
  void note_volatile(Slot slot) {
    if (!hidden_.contains(slot)) may_be_volatile.insert(slot);
  }

  // The slots whose entries count as saved when their mark is the opposite of the keyspace's.
  SlotSet flipped_marks;

  // A step of a walk over some slots: step(slot, position) gives the next position there, or 0 at its end.
  template <class Step>
  static Cursor walk(const SlotSet& slots, Cursor cursor, Step step) {
    const std::size_t slot = slots.next(slot_in_cursor(cursor));
    if (slot == slot_count) return 0;
    const Cursor position = slot == slot_in_cursor(cursor) ? cursor % Directory::cursor_limit : 0;
    const Cursor next = step(static_cast<Slot>(slot), position);
    return next != 0 ? start_of(slot) + next : start_of(slots.next(slot + 1));
  }

  // Hands some slots' tables to another, which has no keys.
  void move_to(SlotTables& other, const SlotSet& slots);
  // As Table's.
  template <class Free>
  bool dispose_some(Free free) {
    constexpr std::size_t keys_per_step = 512;
    std::size_t freed = 0;
    for (const Slot slot : occupied_) {
      if (freed >= keys_per_step) return true;
      freed += tables_[slot].size() + 1;
      if (tables_[slot].dispose_some(free)) return true;
      occupied_.erase(slot);
    }
    return false;
  }

 private:
  static constexpr std::size_t slots_per_group = 128;

  void recount();

  std::vector<Table<Entry>> tables_;
  SlotSet hidden_;
  SlotSet occupied_;
  SlotSet visible_;
  std::size_t size_ = 0;
  std::size_t visible_size_ = 0;
  // Of the visible keys, so that random() need not add up every table.
  std::array<std::size_t, slot_count / slots_per_group> group_sizes_{};
};

}  // namespace aerie::store
