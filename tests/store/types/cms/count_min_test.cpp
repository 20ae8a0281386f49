#include "store/types/cms/count_min.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/murmur.h"
#include "tests/store/types/probabilistic.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

using Shape = CountMinSketch::Shape;

TEST(CountMinSketch, AnswersAsAMapOfCountersDoes) {
  constexpr Shape shape{53, 4};
  test::Random random(1);
  OwnedValue value = make_value<CountMinSketch>(shape);
  auto& sketch = value.object<CountMinSketch>();
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint64_t> counters;
  std::map<std::string, std::uint64_t> exact;
  for (int step = 0; step < 3000; ++step) {
    const std::string item = std::to_string(random.below(200));
    const std::uint64_t increment = random.below(random.one_in(300) ? 1ULL << 34 : 100);
    std::uint64_t least = CountMinSketch::max_count;
    for (std::uint32_t row = 0; row < shape.depth; ++row)
      least = std::min(least, counters[{row, murmur_hash_32(item, row) % shape.width}] += increment);
    ASSERT_EQ(sketch.add(item, increment), least);
    ASSERT_EQ(sketch.estimate(item), least);
    ASSERT_GE(least, std::min<std::uint64_t>(exact[item] += increment, CountMinSketch::max_count));
  }
  expect_refusal_when_cut_short(value);
  expect_sound_upkeep(std::move(value));
}

TEST(CountMinSketch, ASumThatOverflowsChangesNothing) {
  OwnedValue value = make_value<CountMinSketch>(Shape{100, 3});
  auto& sketch = value.object<CountMinSketch>();
  sketch.add("small", 1);
  sketch.add("big", 3'000'000'000);
  const std::string before = digest_of(value);
  for (const std::int64_t weight : {std::int64_t{2}, std::int64_t{-1}, INT64_MAX, INT64_MIN})
    EXPECT_FALSE(sketch.assign_sum(std::array{CountMinSketch::Source{&sketch, weight}}));
  EXPECT_TRUE(sketch.assign_sum(std::array<CountMinSketch::Source, 2>{{{&sketch, 3}, {&sketch, -2}}}));
  EXPECT_EQ(digest_of(value), before);
}

TEST(CountMinSketch, AViewShowsItsInstant) {
  test::Random random(2);
  expect_view_of_the_instant(
      [] {
        return make_value<CountMinSketch>(Shape{10'000, 4});
      },
      [&](Value& value) {
        auto& sketch = value.object<CountMinSketch>();
        for (int count = 0; count < 5; ++count) sketch.add(random.bytes(4), 1);
        if (random.one_in(3)) sketch.assign_sum(std::array{CountMinSketch::Source{&sketch, 2}});
      });
}

}  // namespace
}  // namespace aerie::store
