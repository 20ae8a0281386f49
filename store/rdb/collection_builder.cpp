#include "store/rdb/collection_builder.h"

#include <algorithm>
#include <cmath>

#include "store/containers/counted_text.h"
#include "store/containers/records.h"
#include "store/rdb/input.h"
#include "store/types/hash/hash.h"
#include "store/types/list/list.h"
#include "store/types/set/set.h"
#include "store/types/zset/sorted_set.h"

namespace aerie::store::rdb {
namespace {

constexpr const char* repeated_member = "a member comes twice";
constexpr const char* repeated_field = "a field comes twice";

bool is_empty(const Value& value) { return !value.is_object() && value.bytes().empty(); }

}  // namespace

void CollectionBuilder::add_score(double score) {
  require(!std::isnan(score), "a score is not a number");
  scored_.push_back({{}, score});
}

// Room for the biggest hash that is packed by default.
bool CollectionBuilder::is_full() const {
  return words_.size() >= 1024 || words_.bytes() >= 2 * work_per_slice;
}

void CollectionBuilder::flush(Value& value, std::uint64_t to_come) {
  const Views words = words_.views();
  if (words.empty()) return;
  if (value.type() == Type::set) {
    fill_set(value, words);
  } else if (value.type() == Type::zset) {
    fill_sorted_set(value, words, to_come);
  } else if (value.type() == Type::hash) {
    fill_hash(value, words, to_come);
  } else {
    List list(value, limits_);
    for (const std::string_view item : words) list.push(End::back, item);
  }
  words_.clear();
  scored_.clear();
  expiries_.clear();
}

void CollectionBuilder::flush_packed_set(Value& value) {
  if (Set(value, limits_).pack(words_.views())) return words_.clear();
  flush(value, 0);
}

void CollectionBuilder::fill_set(Value& value, Views members) {
  Set set(value, limits_);
  const auto is_integer = [](std::string_view member) { return parse_integer(member).has_value(); };
  // Packing keeps the order, which adding would not where the first members are integers.
  if (is_empty(value) && !std::ranges::all_of(members, is_integer) && set.pack(members)) return;
  require(set.add_all(members) == members.size(), repeated_member);
}

void CollectionBuilder::fill_sorted_set(Value& value, Views members, std::uint64_t to_come) {
  SortedSet set(value, limits_);
  for (std::size_t index = 0; index < members.size(); ++index) scored_[index].member = members[index];
  set.reserve(members.size() + to_come);
  if (is_empty(value)) {
    require(!records::has_repeats(members, 1), repeated_member);
    std::sort(scored_.begin(), scored_.end());
    return set.assign(scored_);
  }
  for (const Scored& item : scored_) require(set.insert(item.member, item.score), repeated_member);
}

void CollectionBuilder::fill_hash(Value& value, Views pairs, std::uint64_t to_come) {
  Hash hash(value, limits_);
  hash.expect(pairs.size() / 2 + to_come);
  if (expiries_.empty()) return require(hash.set_all(pairs) == pairs.size() / 2, repeated_field);
  for (std::size_t index = 0; index < expiries_.size(); ++index)
    require(hash.set({pairs[2 * index], pairs[2 * index + 1], expiries_[index]}), repeated_field);
}

}  // namespace aerie::store::rdb
