#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string_view>
#include <utility>

#include "server/data/db_key.h"

namespace aerie {

// The keys that were written last, as far back as so many bytes of keys and values.
class RecentKeys {
 public:
  explicit RecentKeys(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  void add(int db, std::string_view key, std::size_t value_size) {
    writes_.push_back({{db, std::string(key)}, key.size() + value_size});
    for (bytes_ += writes_.back().bytes; bytes_ > max_bytes_;) take_oldest();
  }
  std::optional<DbKey> take_oldest() {
    if (writes_.empty()) return std::nullopt;
    Write oldest = std::move(writes_.front());
    writes_.pop_front();
    bytes_ -= oldest.bytes;
    return std::move(oldest.key);
  }
  void clear() {
    writes_.clear();
    bytes_ = 0;
  }

 private:
  struct Write {
    DbKey key;
    std::size_t bytes;
  };

  std::deque<Write> writes_;
  std::size_t bytes_ = 0;
  std::size_t max_bytes_;
};

}  // namespace aerie
