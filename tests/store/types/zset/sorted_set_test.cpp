#include "store/types/zset/sorted_set.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "store/memory/block.h"
#include "store/memory/drain.h"
#include "store/memory/heap.h"
#include "store/types/zset/large.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// A sorted set, and the same members in standard containers.
class SortedSetModel : public testing::Test {
 protected:
  void insert(const std::string& member, double score) {
    const auto [entry, is_new] = scores_.try_emplace(member, score);
    ASSERT_EQ(set_.insert(member, score), is_new);
    if (!is_new) order_.erase(place_of({member, entry->second}));
    entry->second = score;
    order_.insert(place_of({member, score}), {entry->first, score});
  }

  void erase(const std::string& member) {
    const auto entry = scores_.find(member);
    ASSERT_EQ(set_.erase(member), entry != scores_.end());
    if (entry == scores_.end()) return;
    order_.erase(place_of({member, entry->second}));
    scores_.erase(entry);
  }

  void erase(Ranks ranks) {
    set_.erase(ranks);
    const auto first = order_.begin() + static_cast<std::ptrdiff_t>(ranks.first);
    const auto last = first + static_cast<std::ptrdiff_t>(ranks.count);
    for (auto item = first; item != last; ++item) scores_.erase(std::string(item->member));
    order_.erase(first, last);
  }

  void check_member(const std::string& member) {
    const auto entry = scores_.find(member);
    const auto ranked = set_.rank(member);
    ASSERT_EQ(ranked.has_value(), entry != scores_.end());
    if (!ranked) return;
    ASSERT_EQ(set_.score(member), entry->second);
    ASSERT_EQ(ranked->rank, place_of({member, entry->second}) - order_.begin());
  }

  template <class Cut>
  void check_between(const Cut& from, const Cut& to) {
    const auto count_before = [&](const Cut& cut) {
      return std::ranges::partition_point(order_, [&](const Scored& item) { return cut.follows(item); }) -
             order_.begin();
    };
    const Ranks ranks = set_.between(from, to);
    ASSERT_EQ(ranks.first, count_before(from));
    ASSERT_EQ(ranks.count, std::max<std::ptrdiff_t>(count_before(to) - count_before(from), 0));
  }

  void check_all(const SortedSet& set) {
    std::size_t rank = 0;
    set.for_each([&](const Scored& item) { EXPECT_TRUE(item == order_.at(rank++)); });
    ASSERT_EQ(rank, order_.size());
    set.for_each({0, set.size()}, true, [&](const Scored& item) { EXPECT_TRUE(item == order_.at(--rank)); });
    ASSERT_EQ(rank, 0);
  }

  std::string any_member(std::size_t names) {
    const std::size_t number = random_.below(names);
    return number == 0 ? ""
                       : std::to_string(number) + std::string(number % 50 == 49 ? 300 : number % 7, '\xfe');
  }

  // Few enough for ties, and of every packed width.
  double any_score() {
    if (random_.one_in(3)) return static_cast<double>(random_.between(-3, 250));
    if (random_.one_in(20))
      return random_.pick(std::array{infinity, -infinity, 0x1p55, -0x1p55, 1e300, 5e-324});
    const auto whole = static_cast<std::int64_t>(random_.next()) >> random_.below(64);
    return static_cast<double>(whole) / (random_.one_in(4) ? 8 : 1);
  }

  Ranks any_ranks(std::size_t maximum) {
    const std::size_t first = random_.one_in(4) ? 0 : random_.below(order_.size() + 1);
    return {first, std::min(random_.below(maximum + 1), order_.size() - first)};
  }

  void change_at_random(int steps, std::size_t names, std::size_t longest_range) {
    for (int step = 0; step < steps && !HasFailure(); ++step) {
      if (random_.one_in(4)) {
        erase(any_member(names));
      } else {
        insert(any_member(names), any_score());
      }
      if (random_.one_in(200)) erase(any_ranks(longest_range));
      check_member(any_member(names));
      check_between(ScoreCut{any_score(), random_.one_in(2)}, ScoreCut{any_score(), random_.one_in(2)});
      if (step % (steps / 10) == 0) check_all(set_);
    }
    check_all(set_);
  }

  void fill(int count) {
    for (int i = 0; i < count; ++i) insert("member:" + std::to_string(i), 2 * std::floor(i / 3.0));
  }
  LargeSortedSet& large() { return value_.object<LargeSortedSet>(); }
  std::vector<Scored>::iterator place_of(const Scored& item) {
    return std::lower_bound(order_.begin(), order_.end(), item);
  }

  test::Random random_{1};
  EncodingLimits limits_;
  OwnedValue value_{SortedSet::type};
  SortedSet set_{value_, limits_};
  std::map<std::string, double> scores_;
  std::vector<Scored> order_;
};

TEST_F(SortedSetModel, StaysPackedWithinTheLimits) {
  limits_.zset_max_listpack_value = 400;
  change_at_random(5000, 100, 100);
  EXPECT_EQ(value_.encoding(), "listpack");
  erase(Ranks{0, order_.size()});
  EXPECT_TRUE(value_.is_empty_collection());
}

TEST_F(SortedSetModel, LeavesThePackedFormJustPastEitherLimit) {
  fill(127);
  insert(std::string(64, 'x'), 1);
  insert("member:5", 99);
  EXPECT_TRUE(set_.is_packed());
  insert("one more", 2);
  EXPECT_EQ(value_.encoding(), "skiplist");
  check_all(set_);

  erase(Ranks{0, order_.size()});
  insert("short", 1);
  EXPECT_TRUE(set_.is_packed());
  insert(std::string(65, 'x'), 1);
  EXPECT_FALSE(set_.is_packed());
  check_all(set_);
}

TEST_F(SortedSetModel, FollowsTheModelAroundOneLeaf) {
  limits_.zset_max_listpack_entries = 4;
  change_at_random(10'000, 70, 70);
}

TEST_F(SortedSetModel, FollowsTheModelAsTheTreeGrowsAndShrinks) {
  change_at_random(20'000, 8000, 60);
  ASSERT_GT(order_.size(), 2000);
  while (!order_.empty() && !HasFailure()) {
    erase(any_ranks(150));
    if (!order_.empty()) erase(std::string(order_.front().member));
    check_all(set_);
  }
}

TEST_F(SortedSetModel, FollowsTheModelThreeBranchesDeep) {
  fill(70'000);
  for (int round = 0; round < 12 && !HasFailure(); ++round) {
    erase(any_ranks(20'000));
    for (int i = 0; i < 300; ++i) {
      insert("member:" + std::to_string(random_.below(70'000)), static_cast<double>(random_.below(50'000)));
      check_member("member:" + std::to_string(random_.below(70'000)));
    }
  }
  check_all(set_);
}

TEST_F(SortedSetModel, OrdersEqualScoresByTheirBytes) {
  for (int step = 0; step < 8000 && !HasFailure(); ++step) {
    if (random_.one_in(4)) {
      erase(any_member(4000));
    } else {
      insert(any_member(4000), 0);
    }
    const std::string from = any_member(4000);
    const std::string to = any_member(4000);
    check_between(LexCut{from, random_.one_in(2)}, LexCut{to, random_.one_in(2)});
    check_between(LexCut{std::nullopt, random_.one_in(2)}, LexCut{std::nullopt, random_.one_in(2)});
    check_member(from);
  }
  check_all(set_);
}

TEST_F(SortedSetModel, AScanMeetsEveryMemberThatStaysWhileOthersComeAndGo) {
  fill(3000);
  std::set<std::string> met;
  std::uint64_t cursor = 0;
  int extra = 0;
  do {
    cursor = set_.scan(cursor, [&](const Scored& item) { met.emplace(item.member); });
    for (int i = 0; i < 40 && extra < 8000; ++i) set_.insert("extra" + std::to_string(extra++), -1);
    if (extra == 8000) set_.erase(set_.between(ScoreCut{-1}, ScoreCut{-1, true}));
  } while (cursor != 0);
  for (const auto& [member, score] : scores_) ASSERT_TRUE(met.contains(member)) << member;
}

TEST_F(SortedSetModel, ACopyIsIndependentAndCountsItsBytesExactly) {
  fill(5000);
  const std::size_t before = heap::used();
  std::unique_ptr<Collection> copy = large().clone();
  EXPECT_EQ(copy->memory(), heap::used() - before);
  OwnedValue other(SortedSet::type);
  other.assign(std::move(copy));
  set_.erase(Ranks{10, 4000});
  check_all(SortedSet(other, limits_));
}

TEST_F(SortedSetModel, IsFreedInSlices) {
  fill(20'000);
  const std::size_t before = heap::used();
  std::unique_ptr<Collection> copy = large().clone();
  int slices = 0;
  while (copy->dispose_some()) ++slices;
  EXPECT_GT(slices, 15);
  copy.reset();
  EXPECT_EQ(heap::used(), before);

  copy = large().clone();
  ASSERT_TRUE(copy->dispose_some());
  copy.reset();
  EXPECT_EQ(heap::used(), before);
}

TEST_F(SortedSetModel, CompactionMovesEveryPartWhileItChanges) {
  const auto draining_parts = [&] {
    int count = 0;
    large().table().for_each([&](const MemberNode& node) { count += heap::should_move(&node, node.size()); });
    return count;
  };
  // Padding between the parts leaves them scattered once it goes.
  std::vector<Block<>> padding;
  for (int i = 0; i < 6000; ++i) {
    insert("member:" + std::to_string(i), 2 * std::floor(i / 3.0));
    for (const std::size_t size : {20, 20, 20, 20, 512, 512, 1024, 1024}) padding.emplace_back(size);
  }
  padding.clear();
  heap::Drain drain;
  while (drain.choose_some()) continue;
  ASSERT_GT(draining_parts(), 0);
  std::uint64_t cursor = 0;
  do {
    cursor = large().relocate_some(cursor);
    insert("member:" + std::to_string(random_.below(7000)), any_score());
  } while (cursor != 0);
  EXPECT_EQ(draining_parts(), 0);
  if (auto moved = large().relocated()) value_.assign(std::move(moved));
  while (drain.stop_some()) continue;
  check_all(set_);
  for (const auto& [member, score] : scores_) check_member(member);
}

TEST_F(SortedSetModel, ItsTreeShrinksWithIt) {
  fill(20'000);
  EXPECT_LT(large().tree().memory(), 17 * order_.size());
  for (int i = 0; i < 20'000; ++i) {
    if (i % 10 != 0) set_.erase("member:" + std::to_string(i));
  }
  EXPECT_LT(large().tree().memory(), 45 * set_.size());
}

}  // namespace
}  // namespace aerie::store
