#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "store/keyspace/database.h"

namespace aerie::store {

// The numbered databases.
class Keyspace {
 public:
  Keyspace(int count, Time now) : commons_(now) {
    for (int index = 0; index < count; ++index) databases_.push_back(std::make_unique<Database>(commons_));
  }
  Keyspace(const Keyspace&) = delete;
  Keyspace& operator=(const Keyspace&) = delete;

  int count() const { return static_cast<int>(databases_.size()); }
  Database& operator[](int index) const { return *databases_[static_cast<std::size_t>(index)]; }
  Commons& commons() { return commons_; }
  const Commons& commons() const { return commons_; }

  // No Slot may be open during these two.
  void swap(int a, int b) { std::swap(place(a), place(b)); }
  // Puts another database, or an empty one, in this one's place, and gives the old one, usually for
  // reclaim().
  std::unique_ptr<Database> exchange(int index, std::unique_ptr<Database> other = nullptr) {
    commons_.leads.forget();
    return std::exchange(place(index), other ? std::move(other) : std::make_unique<Database>(commons_));
  }

 private:
  std::unique_ptr<Database>& place(int index) { return databases_[static_cast<std::size_t>(index)]; }

  Commons commons_;
  std::vector<std::unique_ptr<Database>> databases_;
};

}  // namespace aerie::store
