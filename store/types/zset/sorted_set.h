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
#include <vector>

#include "base/numbers.h"
#include "base/random.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"
#include "store/types/zset/items.h"

namespace aerie::store {

class Sample;

// A view of a value as a sorted set: packed bytes while it is within the limits, and from then on a
// LargeSortedSet. Members that it gives last until it changes, unless is_printed(), and those given to a
// change must not be its own. A change that throws has changed nothing.
class SortedSet {
 public:
  static constexpr Type type = Type::zset;

  SortedSet(Value& value, const EncodingLimits& limits) : value_(value), limits_(limits) {}

  bool is_packed() const { return !value_.is_object(); }
  // Whether a member that it has given is kept as a number. Its text then lasts only for the visit.
  bool is_printed(std::string_view member) const { return is_packed() && parse_integer(member); }
  std::size_t size() const;
  std::optional<double> score(std::string_view member) const;
  std::optional<Ranked> rank(std::string_view member) const;
  // Empty unless `from` is before `to`.
  Ranks between(ScoreCut from, ScoreCut to) const;
  Ranks between(const LexCut& from, const LexCut& to) const;

  // Wherever ranks are given, they must exist. A rank also serves to resume a walk.
  Scored at(std::size_t rank, Digits& digits) const;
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
  // There are `digits` for each item.
  void read(std::size_t first, std::span<Scored> items, Digits* digits) const;
  template <class Visit>
  void visit_in_batches(Ranks ranks, bool descending, std::span<Scored> batch, Digits* digits,
                        Visit& visit) const;
  bool fits_packed(std::size_t count, std::size_t longest_member) const;
  void unpack();

  Value& value_;
  const EncodingLimits& limits_;
};

template <class Visit>
void SortedSet::for_each(Ranks ranks, bool descending, Visit visit) const {
  constexpr std::size_t usual_batch = 64;
  // Each read of a packed set starts from its first member.
  if (is_packed() && ranks.count > usual_batch) {
    std::vector<Scored> batch(ranks.count);
    std::vector<Digits> digits(ranks.count);
    return visit_in_batches(ranks, descending, batch, digits.data(), visit);
  }
  std::array<Scored, usual_batch> batch;
  std::array<Digits, usual_batch> digits;
  visit_in_batches(ranks, descending, batch, digits.data(), visit);
}

template <class Visit>
void SortedSet::visit_in_batches(Ranks ranks, bool descending, std::span<Scored> batch, Digits* digits,
                                 Visit& visit) const {
  for (std::size_t left = ranks.count; left > 0;) {
    const std::size_t count = std::min(left, batch.size());
    read(ranks.first + (descending ? left - count : ranks.count - left), batch.first(count), digits);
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
