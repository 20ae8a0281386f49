#include "server/engine/clock.h"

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
  EXPECT_EQ(clock.now(), store::Time(10'005ms));
}

}  // namespace
}  // namespace aerie::test
