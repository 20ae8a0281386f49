#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"
#include "store/rdb/words.h"
#include "store/types/zset/items.h"

namespace aerie::store::rdb {

// Gathers the items of a list, set, sorted set or hash, and puts them into it in batches, so that a small one
// is packed in one step. Throws Damage for an item that comes twice.
class CollectionBuilder {
 public:
  explicit CollectionBuilder(const EncodingLimits& limits) : limits_(limits) {}

  // An item is a word, a word and a score, or two words and, in all items of a hash or none, an expiry.
  void add(std::string_view word) { words_.add(word); }
  void add_score(double score);
  void add_expiry(Expiry expiry) { expiries_.push_back(expiry); }
  bool is_full() const;

  // `to_come` is the number of items that later batches will bring, if that is known.
  void flush(Value& value, std::uint64_t to_come);
  // The same for the whole of a set that was packed, and is to stay so even if its members are integers.
  void flush_packed_set(Value& value);

 private:
  using Views = std::span<const std::string_view>;

  void fill_set(Value& value, Views members);
  void fill_sorted_set(Value& value, Views members, std::uint64_t to_come);
  void fill_hash(Value& value, Views pairs, std::uint64_t to_come);

  const EncodingLimits& limits_;
  Words words_;
  std::vector<Scored> scored_;
  std::vector<Expiry> expiries_;
};

}  // namespace aerie::store::rdb
