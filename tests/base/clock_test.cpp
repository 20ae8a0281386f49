#include "base/clock.h"

#include <gtest/gtest.h>

#include "tests/support/waiting.h"

namespace aerie::test {
namespace {

using namespace std::chrono_literals;

TEST(Clocks, TheCounterMovesTheTimeOnAndNeverBack) {
  Clock clock;
  const Clock::Steady start = clock.steady();
  EXPECT_TRUE(eventually([&] {
    const Clock::Steady before = clock.steady();
    EXPECT_GE(clock.tick(), before);
    return clock.steady() - start > 10ms;
  }));
}

TEST(Clocks, RefreshingReturnsToTheSystemsTime) {
  Clock clock;
  clock.advance(1h);
  clock.tick();
  const auto before = std::chrono::steady_clock::now();
  clock.refresh();
  EXPECT_GE(clock.steady(), before);
  EXPECT_LE(clock.steady(), std::chrono::steady_clock::now());
}

TEST(Clocks, AManualOneMovesOnlyWhenTold) {
  Clock clock(Clock::Wall{10s});
  clock.advance(5ms);
  clock.tick();
  clock.refresh();
  EXPECT_EQ(clock.now(), Time(10'005ms));
}

// A counter of 3 GHz, whose rate has been measured for some seconds.
class CycleCounter : public testing::Test {
 protected:
  CycleCounter() { anchor_for(3s); }

  void pass(std::chrono::nanoseconds duration) {
    time += duration;
    count += static_cast<std::uint64_t>(duration.count()) * counts_per_nanosecond;
  }
  // Each time that the counter is believed in between, it must be right to within `tolerance`.
  void anchor_for(std::chrono::nanoseconds duration, std::chrono::nanoseconds tolerance = 1us) {
    for (const Clock::Steady end = time + duration; time < end;) {
      scale.anchor(time, count);
      pass(400us);
      const Clock::Steady shown = scale.covers(count) ? scale.time_of(count) : time;
      ASSERT_LE(std::chrono::abs(shown - time), tolerance);
    }
  }

  CounterScale scale;
  Clock::Steady time{1h};
  std::uint64_t count = std::uint64_t{1} << 50;
  std::uint64_t counts_per_nanosecond = 3;
};

TEST_F(CycleCounter, BridgesOnlyTheMillisecondAfterTheRealClockWasRead) {
  scale.anchor(time, count);
  EXPECT_TRUE(scale.covers(count + 2'900'000));
  EXPECT_FALSE(scale.covers(count + 3'100'000));
  EXPECT_FALSE(scale.covers(count + 9'000'000'000));
  EXPECT_FALSE(scale.covers(count - 1));
}

TEST_F(CycleCounter, AJumpEitherWaySpoilsNoLaterReading) {
  for (const std::int64_t jump : {9'000'000'000, -9'000'000'000, -2'900'000'000, 90'000'000'000'000}) {
    count += static_cast<std::uint64_t>(jump);
    anchor_for(3s);
    EXPECT_TRUE(scale.covers(count)) << jump;
  }
}

TEST_F(CycleCounter, ANewRateIsLearnt) {
  counts_per_nanosecond = 2;
  anchor_for(3s, CounterScale::max_bridged);
  anchor_for(1s);
  EXPECT_TRUE(scale.covers(count));
}

TEST_F(CycleCounter, OneThatHasStoppedIsNotUsed) {
  counts_per_nanosecond = 0;
  anchor_for(3s, CounterScale::max_bridged);
  EXPECT_FALSE(scale.covers(count));
}

}  // namespace
}  // namespace aerie::test
