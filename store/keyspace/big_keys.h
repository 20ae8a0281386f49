#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "store/keyspace/entry.h"

namespace aerie::store {

class Database;

// The biggest keys of all databases, for MEMORY TOPKEYS. Each database has a floor, and each of its keys that
// takes more memory than that is a member. When the list is full, the smaller half leaves it and the floors
// rise. A member is only a hash, and its key may since have shrunk or gone.
class BigKeys {
 public:
  static constexpr std::size_t kept = 1024;
  static constexpr std::size_t capacity = 2 * kept;
  static constexpr std::size_t lowest_floor = 1024;

  struct Member {
    Database* database;
    std::uint64_t hash;
  };
  // A database's own part.
  struct Share {
    std::size_t floor = lowest_floor;
    std::size_t members = 0;
  };

  BigKeys();
  BigKeys(const BigKeys&) = delete;
  ~BigKeys();

  // A quick test before memory() is asked. An entry with a short key takes less than a third of a floor.
  static bool may_pass(const Entry& entry, std::size_t floor) {
    if (entry.form() == Form::object || entry.key().size() >= Entry::largest_payload) return true;
    return entry.form() == Form::outside && entry.bytes().size() > floor / 2;
  }
  // Spares a big key that is written again and again a look-up each time.
  bool was_just_added(const Entry& entry) const { return recent_[place_of(&entry)] == &entry; }
  // For an entry that moves or goes, and for all.
  void forget_address(const Entry* entry) { recent_[place_of(entry)] = nullptr; }
  void forget_addresses() { recent_ = {}; }

  void add(Member member, const Entry& entry) noexcept;
  void remove_all_of(Database& database) noexcept;
  std::span<const Member> members() const { return members_; }

 private:
  static constexpr std::size_t places = 64;
  static std::size_t place_of(const Entry* entry) {
    return reinterpret_cast<std::uintptr_t>(entry) / 16 % places;
  }

  // Its slot in the index, or the free one that it would get.
  std::uint16_t& slot_for(Member member);
  void append(Member member);
  void clear();
  void keep_the_biggest();

  std::array<const Entry*, places> recent_{};
  std::vector<Member> members_;
  // By hash, with linear probing: a position in `members_` plus one, or 0.
  std::vector<std::uint16_t> index_;
};

}  // namespace aerie::store
