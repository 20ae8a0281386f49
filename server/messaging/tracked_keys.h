#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/random.h"
#include "store/memory/reclaimer.h"
#include "store/table/directory.h"

namespace aerie {

// By key, the ids of the sessions that have read it, some of which may have gone. The keys are spread over
// many shards, so that none takes long to grow.
class TrackedKeys final : public store::Disposable {
 public:
  using Ids = std::vector<std::uint64_t>;

  std::size_t size() const { return size_; }
  // Adds the key if it is new.
  Ids& operator[](std::string_view key) {
    const std::size_t hash = KeyHash()(key);
    Shard& shard = shard_for(hash);
    if (const auto known = shard.table.find(key); known != shard.table.end()) return known->second;
    shard.add_to_filter(hash);
    Ids& ids = shard.table[std::string(key)];
    ++size_;
    return ids;
  }

  // These remove a key, after visit(key, ids).
  template <class Visit>
  void take(std::string_view key, Visit visit) {
    const std::size_t hash = KeyHash()(key);
    Shard& shard = shard_for(hash);
    if (!shard.may_have(hash)) return;
    if (const auto known = shard.table.find(key); known != shard.table.end()) take(shard.table, known, visit);
  }
  // There must be one.
  template <class Visit>
  void take_any(Visit visit) {
    do {
      next_shard_ = (next_shard_ + 1) % shards_.size();
    } while (shards_[next_shard_].table.empty());
    Table& table = shards_[next_shard_].table;
    take(table, table.begin(), visit);
  }

  std::size_t memory() const override { return 0; }
  bool dispose_some() override {
    for (int left = 64; left > 0 && size_ > 0; --left) take_any([](std::string_view, const Ids&) {});
    return size_ > 0;
  }

 private:
  struct KeyHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view key) const {
      static const std::uint64_t seed = random_seed();
      return store::hash_bytes(key, seed);
    }
  };
  using Table = std::unordered_map<std::string, Ids, KeyHash, std::equal_to<>>;

  // Every write asks for its key, mostly in vain, and the table's answer costs several cache misses. So a bit
  // is set for each key, and those of removed keys go when the filter has filled up and is made anew.
  struct Shard {
    bool may_have(std::size_t hash) const { return !filter.empty() && filter[bit_of(hash)]; }
    void add_to_filter(std::size_t hash) {
      if (8 * ++keys_in_filter > filter.size()) {
        filter = std::vector<bool>(std::bit_ceil(16 * (table.size() + 4)));
        for (const auto& [key, ids] : table) filter[bit_of(KeyHash()(key))] = true;
        keys_in_filter = table.size() + 1;
      }
      filter[bit_of(hash)] = true;
    }
    std::size_t bit_of(std::size_t hash) const { return hash & (filter.size() - 1); }

    std::vector<bool> filter;
    std::size_t keys_in_filter = 0;
    Table table;
  };

  Shard& shard_for(std::size_t hash) { return shards_[(hash >> 32) % shards_.size()]; }
  template <class Visit>
  void take(Table& table, Table::iterator place, Visit& visit) {
    visit(place->first, place->second);
    table.erase(place);
    --size_;
  }

  std::array<Shard, 1024> shards_;
  std::size_t size_ = 0;
  std::size_t next_shard_ = 0;
};

}  // namespace aerie
