#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>

#include "base/numbers.h"
#include "store/keyspace/value.h"
#include "store/types/zset/items.h"

namespace aerie::store {

// A small sorted set as bytes, none at all when it is empty:
//
//   | count in 2 bytes | PackedWord | tag | score | PackedWord | tag | score | ...     in ascending order
//
// A tag of 1 to 7 is the size of a signed integer, and 8 that of a double. A greater one is itself a score
// from 0 to 246. As in Redis, -0 becomes 0. SortedSet describes the operations.
class PackedSortedSet {
 public:
  static constexpr std::size_t max_size = std::numeric_limits<std::uint16_t>::max();

  explicit PackedSortedSet(Value& value) : value_(value) {}

  std::size_t size() const;
  std::optional<double> score(std::string_view member) const;
  std::optional<Ranked> rank(std::string_view member) const;
  std::size_t count_before(ScoreCut cut) const;
  std::size_t count_before(const LexCut& cut) const;
  // There are `digits` for each item.
  void read(std::size_t first, std::span<Scored> items, Digits* digits) const;

  // The member must be new.
  void add(Scored item);
  // The member must be there.
  void move(Scored item);
  bool erase(std::string_view member);
  void erase(Ranks ranks);
  void assign(std::span<const Scored> items);

 private:
  void cut_out(std::size_t from, std::size_t to, std::size_t count);

  Value& value_;
};

}  // namespace aerie::store
