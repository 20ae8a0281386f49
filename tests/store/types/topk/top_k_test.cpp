#include "store/types/topk/top_k.h"

#include <map>
#include <set>

#include "tests/store/types/probabilistic.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

using Shape = TopK::Shape;

// Low numbers are far more frequent.
std::string skewed_item(test::Random& random) {
  return std::to_string(random.below(1 + random.below(1 + random.below(300))));
}

TEST(TopK, CountsAsAMapDoesWhileNoCounterIsShared) {
  test::Random random(1);
  OwnedValue value = make_value<TopK>(Shape{.k = 6, .width = 20'000, .depth = 3});
  auto& top = value.object<TopK>();
  std::map<std::string, std::uint32_t> exact;
  for (int step = 0; step < 2000; ++step) {
    const std::string item(random.below(40), 'x');
    const auto increment = static_cast<std::uint32_t>(1 + random.below(20));
    const std::optional<std::string> expelled = top.add(item, increment);
    ASSERT_EQ(top.estimate(item), exact[item] += increment);
    ASSERT_TRUE(!expelled || (!top.is_leader(*expelled) && top.is_leader(item)));
    std::multiset<std::uint32_t, std::greater<>> counts;
    for (const auto& one : exact) counts.insert(one.second);
    auto expected = counts.begin();
    for (const TopK::Leader& leader : top.ranking()) {
      ASSERT_EQ(leader.count, *expected++);
      ASSERT_EQ(leader.count, exact[std::string(leader.item())]);
    }
  }
  EXPECT_EQ(top.ranking().size(), 6U);
  expect_sound_upkeep(std::move(value));
}

TEST(TopK, ACounterDecaysWithItsChance) {
  // A count of 3 falls at a rate of 1/8, then 1/4, then 1/2: 14 units on average.
  constexpr std::uint32_t trials = 1000;
  std::uint32_t one_by_one = 0;
  std::uint32_t at_once = 0;
  for (std::uint32_t trial = 0; trial < trials; ++trial) {
    const std::string item = std::to_string(trial);
    OwnedValue first = make_value<TopK>(Shape{1, 1, 1, 0.5});
    first.object<TopK>().add("old", 3);
    OwnedValue second = OwnedValue::copy_of(first);
    for (; first.object<TopK>().estimate(item) == 0; ++one_by_one) first.object<TopK>().add(item, 1);
    second.object<TopK>().add(item, 1000);
    at_once += 1001 - second.object<TopK>().estimate(item);
  }
  EXPECT_NEAR(one_by_one, 14.0 * trials, trials);
  EXPECT_NEAR(at_once, 14.0 * trials, trials);
}

TEST(TopK, AReloadedCopyMakesTheSameDraws) {
  test::Random random(2);
  OwnedValue value = make_value<TopK>(Shape{.k = 5});
  for (int round = 0; round < 10; ++round) {
    OwnedValue copy = loaded(saved(value));
    for (int step = 0; step < 200; ++step) {
      const std::string item = skewed_item(random);
      ASSERT_EQ(value.object<TopK>().add(item, 2), copy.object<TopK>().add(item, 2));
    }
    ASSERT_EQ(digest_of(copy), digest_of(value));
  }
  EXPECT_TRUE(value.object<TopK>().is_leader("0"));
  expect_refusal_when_cut_short(value);
}

TEST(TopK, KeepsEmptyItemsAndZeroBytes) {
  OwnedValue value = make_value<TopK>(Shape{.k = 3, .width = 1000});
  const std::string binary("a\0b", 3);
  value.object<TopK>().add("", 2);
  value.object<TopK>().add(binary, 3);
  OwnedValue copy = loaded(saved(value));
  EXPECT_TRUE(copy.object<TopK>().is_leader(binary));
  EXPECT_EQ(copy.object<TopK>().add("c", 9), std::nullopt);
  EXPECT_EQ(copy.object<TopK>().add("d", 9), "");
}

TEST(TopK, AViewShowsItsInstantWhileLeadersAreExpelled) {
  test::Random random(3);
  std::uint32_t count = 0;
  const auto add_new_leaders = [&](Value& value, int items) {
    for (; items > 0; --items) value.object<TopK>().add(random.bytes(1 + random.below(60)), ++count);
  };
  expect_view_of_the_instant(
      [&] {
        OwnedValue value = make_value<TopK>(Shape{600, 5000, 2, 1});
        add_new_leaders(value, 600);
        return value;
      },
      [&](Value& value) { add_new_leaders(value, 150); });
}

}  // namespace
}  // namespace aerie::store
