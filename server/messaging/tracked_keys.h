#pragma once

#include <array>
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
// many tables, so that none takes long to grow.
class TrackedKeys final : public store::Disposable {
 public:
  using Ids = std::vector<std::uint64_t>;

  std::size_t size() const { return size_; }
  // Adds the key if it is new.
  Ids& operator[](std::string_view key) {
    Table& table = table_for(key);
    if (const auto known = table.find(key); known != table.end()) return known->second;
    Ids& ids = table[std::string(key)];
    ++size_;
    return ids;
  }

  // These remove a key, after visit(key, ids).
  template <class Visit>
  void take(std::string_view key, Visit visit) {
    Table& table = table_for(key);
    if (const auto known = table.find(key); known != table.end()) take(table, known, visit);
  }
  // There must be one.
  template <class Visit>
  void take_any(Visit visit) {
    do {
      next_table_ = (next_table_ + 1) % tables_.size();
    } while (tables_[next_table_].empty());
    take(tables_[next_table_], tables_[next_table_].begin(), visit);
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

  Table& table_for(std::string_view key) { return tables_[(KeyHash()(key) >> 32) % tables_.size()]; }
  template <class Visit>
  void take(Table& table, Table::iterator place, Visit& visit) {
    visit(place->first, place->second);
    table.erase(place);
    --size_;
  }

  std::array<Table, 1024> tables_;
  std::size_t size_ = 0;
  std::size_t next_table_ = 0;
};

}  // namespace aerie
