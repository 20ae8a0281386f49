#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "store/keyspace/database.h"

// A Keyspace has numbered Databases, each a table of Entries. A KeyHandle finds one key, and as a Value reads
// and changes it: bytes in or beside the entry, or a Collection. What those mean is up to the type, which
// this folder knows only by its TypeDescriptor. A Frozen view shows a big value to a snapshot as it was at
// one instant.
namespace aerie::store {

// A member of BigKeys, for Database::find_by_hash().
struct ListedKey {
  auto operator<=>(const ListedKey&) const = default;

  int db;
  std::uint64_t hash;
};

// The numbered databases.
class Keyspace {
 public:
  Keyspace(int count, Time now, Layout layout = Layout::one_table) : shared_(now, layout) {
    for (int index = 0; index < count; ++index) databases_.push_back(std::make_unique<Database>(shared_));
  }
  Keyspace(const Keyspace&) = delete;
  Keyspace& operator=(const Keyspace&) = delete;

  int count() const { return static_cast<int>(databases_.size()); }
  Database& operator[](int index) { return *place(index); }
  const Database& operator[](int index) const { return *databases_[static_cast<std::size_t>(index)]; }
  KeyspaceState& shared() { return shared_; }
  const KeyspaceState& shared() const { return shared_; }

  // It leaves out the keys of databases that are being loaded.
  std::vector<ListedKey> big_keys() const;

  // No KeyHandle may be open during these two.
  void swap(int a, int b) { std::swap(place(a), place(b)); }
  // Puts another database, or an empty one, in this one's place, and gives the old one, usually for
  // reclaim().
  std::unique_ptr<Database> exchange(int index, std::unique_ptr<Database> other = nullptr) {
    shared_.prefetched.forget();
    place(index)->unlist_keys();
    return std::exchange(place(index), other ? std::move(other) : std::make_unique<Database>(shared_));
  }

 private:
  std::unique_ptr<Database>& place(int index) { return databases_[static_cast<std::size_t>(index)]; }

  KeyspaceState shared_;
  std::vector<std::unique_ptr<Database>> databases_;
};

}  // namespace aerie::store
