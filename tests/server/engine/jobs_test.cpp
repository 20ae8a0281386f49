#include "server/engine/jobs.h"

#include <gtest/gtest.h>

#include <chrono>

#include "server/engine/load_meter.h"

namespace aerie {
namespace {

using namespace std::chrono_literals;

struct EndlessJob final : Job {
  EndlessJob(Clock& used, std::chrono::microseconds length) : clock(used), step_length(length) {}
  std::string_view activity() const override { return "running for ever"; }
  bool has_work() override { return true; }
  bool step() override {
    clock.advance(step_length);
    time += step_length;
    return true;
  }

  Clock& clock;
  std::chrono::microseconds step_length;
  std::chrono::microseconds time{0};
};

TEST(Jobs, GetEqualTimeHoweverLongTheirStepsAre) {
  Clock clock{Clock::Wall()};
  Jobs jobs(clock);
  EndlessJob quick(clock, 10us);
  EndlessJob slow(clock, 20ms);
  jobs.start(quick);
  jobs.start(slow);
  while (slow.time < 1s) jobs.run_slice();
  EXPECT_GE(quick.time, slow.time - slow.step_length);
}

TEST(Jobs, GetAThirdOfABusyServer) {
  Clock clock{Clock::Wall()};
  Jobs jobs(clock);
  LoadMeter load;
  EndlessJob job(clock, 50us);
  jobs.start(job);
  for (int turn = 0; turn < 100; ++turn) {
    clock.advance(10ms);
    jobs.run_for(Jobs::share_of(load.sustained(10ms, clock.tick())));
  }
  EXPECT_EQ(job.time, 99 * 5ms + Jobs::slice);
}

TEST(LoadMeter, OneSlowCommandEarnsNoLongShare) {
  LoadMeter load;
  const Clock::Steady start(1h);
  EXPECT_EQ(load.sustained(100us, start), 0ns);
  EXPECT_EQ(load.sustained(1s, start + 1s), 100us);
  EXPECT_EQ(load.sustained(1s, start + 1min), 0ns);
}

TEST(LoadMeter, SlowCommandsInARowEarnNoLongPause) {
  LoadMeter load;
  const Clock::Steady start(1h);
  load.sustained(1s, start);
  EXPECT_EQ(load.sustained(1s, start + 1s), 50ms);
}

TEST(LoadMeter, ShortTurnsBetweenLongOnesHideNoLoad) {
  LoadMeter load;
  const Clock::Steady start(1h);
  load.sustained(5ms, start);
  EXPECT_EQ(load.sustained(10us, start + 1ms), 10us);
  EXPECT_EQ(load.sustained(5ms, start + 7ms), 5ms);
}

}  // namespace
}  // namespace aerie
