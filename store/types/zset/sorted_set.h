#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/random.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"
#include "store/types/zset/items.h"

namespace aerie::store {

class Sample;

// A view of a value as a sorted set: packed bytes while it is within the limits, and from then on a
// LargeSortedSet. Members that it gives last until it changes, and those given to a change must not be its
// own. A change that throws has changed nothing.
class SortedSet {
 public:
  static constexpr Type type = Type::zset;

  SortedSet(Value& value, const EncodingLimits& limits) : value_(value), limits_(limits) {}

  bool is_packed() const { return !value_.is_object(); }
  std::size_t size() const;
  std::optional<double> score(std::string_view member) const;
  std::optional<Ranked> rank(std::string_view member) const;
  // Empty unless `from` is before `to`.
  Ranks between(ScoreCut from, ScoreCut to) const;
  Ranks between(const LexCut& from, const LexCut& to) const;

  // Wherever ranks are given, they must exist. A rank also serves to resume a walk.
  void read(std::size_t first, std::span<Scored> items) const;
  Scored at(std::size_t rank) const;
  // Calls visit(const Scored&), which may return false to stop.
  template <class Visit>
  void for_each(Ranks ranks, bool descending, Visit visit) const;
  template <class Visit>
  void for_each(Visit visit) const {
    for_each({0, size()}, false, visit);
  }
  // As Table::scan(). A packed set is visited whole.
  std::uint64_t scan(std::uint64_t cursor, const std::function<void(const Scored&)>& visit) const;
  // Stops early if `visit` returns false.
  void draw(const Sample& sample, Random& random, const std::function<bool(const Scored&)>& visit) const;

  ScoreResult update(std::string_view member, double score, ScoreRules rules);
  // Sets the member's score, and says whether it is new. Quickest in ascending or descending order.
  bool insert(std::string_view member, double score) {
    return update(member, score, {}).outcome == ScoreOutcome::added;
  }
  // Leaves the packed form at once if this many members would not fit in it.
  void reserve(std::size_t count);
  // Fills an empty set with distinct members that are in ascending order.
  void assign(std::span<const Scored> items);
  bool erase(std::string_view member);
  void erase(Ranks ranks);

 private:
  template <class Act>
  auto with_form(Act act) const;
  bool fits_packed(std::size_t count, std::size_t longest_member) const;
  void unpack();

  Value& value_;
  const EncodingLimits& limits_;
};

template <class Visit>
void SortedSet::for_each(Ranks ranks, bool descending, Visit visit) const {
  std::array<Scored, 64> batch;
  for (std::size_t left = ranks.count; left > 0;) {
    const std::size_t count = std::min(left, batch.size());
    read(ranks.first + (descending ? left - count : ranks.count - left), {batch.data(), count});
    left -= count;
    for (std::size_t i = 0; i < count; ++i) {
      const Scored& item = batch[descending ? count - 1 - i : i];
      if constexpr (std::is_void_v<decltype(visit(item))>) {
        visit(item);
      } else if (!visit(item)) {
        return;
      }
    }
  }
}

}  // namespace aerie::store
