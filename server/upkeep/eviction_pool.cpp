#include "server/upkeep/eviction_pool.h"

#include <algorithm>
#include <limits>

namespace aerie {

const EvictionPool::Candidate* EvictionPool::choose() {
  if (settings_.maxmemory_policy == MaxmemoryPolicy::noeviction) return nullptr;
  look_for_candidates();
  while (size_ > 0) {
    const Candidate& candidate = candidates_[--size_];
    const store::Entry* entry = dataset_.database(candidate.db).find(candidate.key);
    // One that has been used since it was met is a candidate no more.
    if (entry && entry->access() == candidate.access && (entry->has_expiry() || !only_expiring()))
      return &candidate;
  }
  return nullptr;
}

bool EvictionPool::has_any() const {
  if (settings_.maxmemory_policy == MaxmemoryPolicy::noeviction) return false;
  for (int db = 0; db < dataset_.database_count(); ++db) {
    if (eligible_in(dataset_.database(db)) > 0 || has_leftovers(dataset_.database(db))) return true;
  }
  return false;
}

std::size_t EvictionPool::eligible_in(const store::Database& database) const {
  if (!only_expiring()) return database.size();
  return database.may_have_volatile() ? database.with_expiry() : 0;
}

// Walking on frees what the table has kept for keys that are gone, which may be all the room that is needed.
bool EvictionPool::has_leftovers(const store::Database& database) const {
  return only_expiring() && database.with_expiry() == 0 && database.has_due_times_of_keys();
}

void EvictionPool::look_for_candidates() {
  // The walk to expiring keys also stops, once, where one has been.
  constexpr std::size_t spare_steps = 32;
  for (int db = 0; db < dataset_.database_count(); ++db) {
    const store::Database& database = dataset_.database(db);
    const std::size_t wanted =
        has_leftovers(database)
            ? 1
            : std::min(eligible_in(database), static_cast<std::size_t>(settings_.maxmemory_samples));
    store::Cursor& cursor = cursors_[static_cast<std::size_t>(db)];
    sample_.clear();
    for (std::size_t left = wanted + spare_steps; left > 0 && sample_.size() < wanted; --left) {
      cursor = dataset_.sample(db, cursor, only_expiring(), sample_);
    }
    for (const store::Entry* entry : sample_) consider(db, *entry);
  }
}

std::uint64_t EvictionPool::score_of(const store::Entry& entry) {
  const store::AccessClock& clock = dataset_.access_clock();
  switch (settings_.maxmemory_policy) {
    case MaxmemoryPolicy::volatile_random:
    case MaxmemoryPolicy::allkeys_random: return random_.next();
    case MaxmemoryPolicy::volatile_lfu:
    case MaxmemoryPolicy::allkeys_lfu:
      return std::numeric_limits<std::uint8_t>::max() - clock.frequency(entry);
    case MaxmemoryPolicy::volatile_ttl:
      return ~static_cast<std::uint64_t>(entry.expiry()->time_since_epoch().count());
    default: return static_cast<std::uint64_t>(clock.idle_time(entry).count());
  }
}

void EvictionPool::consider(int db, const store::Entry& entry) {
  const std::uint64_t score = score_of(entry);
  if (size_ == candidates_.size() && score <= candidates_.front().score) return;
  const auto first = candidates_.begin();
  const auto end = first + static_cast<std::ptrdiff_t>(size_);
  auto place =
      std::partition_point(first, end, [score](const Candidate& other) { return other.score < score; });
  // Rotating, not assigning, lets the keys' strings keep their memory.
  if (size_ == candidates_.size()) {
    place = std::rotate(first, first + 1, place);
  } else {
    std::rotate(place, end, end + 1);
    ++size_;
  }
  place->score = score;
  place->db = db;
  place->access = entry.access();
  place->key = entry.key();
}

}  // namespace aerie
