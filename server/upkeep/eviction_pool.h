#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/random.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"

namespace aerie {

// Chooses keys to evict. It walks the keyspace round and round in hash order, which is as good as random but
// misses no key and can be prefetched, and remembers the best candidates that it has met.
class EvictionPool {
 public:
  struct Candidate {
    std::uint64_t score = 0;  // The highest goes first.
    int db = 0;
    std::uint32_t access = 0;
    std::string key;
  };

  EvictionPool(Dataset& dataset, const Settings& settings)
      : dataset_(dataset),
        settings_(settings),
        cursors_(static_cast<std::size_t>(dataset.database_count())) {}

  // A key that exists and that the policy lets go; null if a short search finds none. It lasts until the next
  // call.
  const Candidate* choose();
  // Whether searching on would find one, or free some memory by itself.
  bool has_any() const;
  // For a change of policy.
  void clear() { size_ = 0; }

 private:
  bool only_expiring() const { return settings_.maxmemory_policy <= MaxmemoryPolicy::volatile_lrm; }
  std::size_t eligible_in(const store::Database& database) const;
  bool has_leftovers(const store::Database& database) const;
  void look_for_candidates();
  std::uint64_t score_of(const store::Entry& entry);
  void consider(int db, const store::Entry& entry);

  Dataset& dataset_;
  const Settings& settings_;
  std::vector<store::Cursor> cursors_;
  std::vector<const store::Entry*> sample_;
  // By rising score.
  std::array<Candidate, 16> candidates_;
  std::size_t size_ = 0;
  Random random_{random_seed()};
};

}  // namespace aerie
