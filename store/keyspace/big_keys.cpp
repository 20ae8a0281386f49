#include "store/keyspace/big_keys.h"

#include <algorithm>
#include <functional>

#include "store/keyspace/database.h"

namespace aerie::store {

// Nothing is allocated later, since keys are added as their handles close.
BigKeys::BigKeys() : index_(2 * capacity) { members_.reserve(capacity); }

// The reclaimer may still have a database that was being loaded.
BigKeys::~BigKeys() { clear(); }

std::uint16_t& BigKeys::slot_for(Member member) {
  for (std::size_t at = member.hash >> 32;; ++at) {
    std::uint16_t& slot = index_[at % (2 * capacity)];
    if (slot == 0) return slot;
    const Member& other = members_[slot - 1U];
    if (other.hash == member.hash && other.database == member.database) return slot;
  }
}

void BigKeys::append(Member member) {
  std::uint16_t& slot = slot_for(member);
  members_.push_back(member);
  slot = static_cast<std::uint16_t>(members_.size());
  ++member.database->big_keys_.members;
}

void BigKeys::clear() {
  for (const Member& member : members_) member.database->big_keys_.members = 0;
  members_.clear();
  std::ranges::fill(index_, 0);
  forget_addresses();
}

void BigKeys::add(Member member, const Entry& entry) noexcept {
  recent_[place_of(&entry)] = &entry;
  if (slot_for(member) != 0) return;
  append(member);
  if (members_.size() == capacity) keep_the_biggest();
}

void BigKeys::keep_the_biggest() {
  constexpr std::size_t lookahead = 8;
  struct Measured {
    Member member;
    std::size_t bytes;
  };
  std::array<Measured, capacity> all;
  std::size_t count = 0;
  for (std::size_t at = 0; at < members_.size(); ++at) {
    const Member& ahead = members_[(at + lookahead) % members_.size()];
    ahead.database->prefetch_by_hash(ahead.hash);
    const Member& member = members_[at];
    if (const Entry* entry = member.database->find_by_hash(member.hash))
      all[count++] = {member, entry->memory()};
  }
  clear();
  const std::span<Measured> alive(all.data(), count);
  if (count > kept) std::ranges::nth_element(alive, alive.begin() + kept, std::greater(), &Measured::bytes);
  for (const auto& [member, bytes] : alive) {
    std::size_t& floor = member.database->big_keys_.floor;
    if (members_.size() < kept && bytes > lowest_floor) {
      append(member);
    } else {
      floor = std::max(floor, bytes);
    }
  }
}

void BigKeys::remove_all_of(Database& database) noexcept {
  std::erase_if(members_, [&](const Member& member) { return member.database == &database; });
  database.big_keys_.members = 0;
  std::ranges::fill(index_, 0);
  for (std::size_t at = 0; at < members_.size(); ++at)
    slot_for(members_[at]) = static_cast<std::uint16_t>(at + 1);
  forget_addresses();
}

}  // namespace aerie::store
