#include "admin/top/hot_key_tracker.h"

#include <gtest/gtest.h>

#include "tests/admin/top/fake_server.h"

namespace aerie::admin::top {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t own = 1000;
constexpr std::int64_t operators = 2000;

Reply tracking(std::int64_t start_time, bool is_active) {
  return array({fields({{"tracking-active", number(is_active)},
                        {"sample-ratio", number(10)},
                        {"collection-start-time-unix-ms", number(start_time)},
                        {"collection-duration-ms", number(2000)},
                        {"by-cpu-time-us", array({text("b"), number(100'000), text("a"), number(5)})},
                        {"by-net-bytes", array({text("c"), number(900), text("b"), number(40)})}})});
}

class TopHotKeys : public testing::Test {
 protected:
  // The changes that a poll asks for, with this as the server's tracking.
  std::string poll(const Reply& present, double request_rate = 0) {
    return changes(present, [&] { keys = tracker.poll(questioner_, request_rate); });
  }
  std::string finish(const Reply& present) {
    return changes(present, [&] { tracker.finish(questioner_); });
  }

  HotKeyTracker tracker{true};
  Listing<HotKeyRow> keys;
  TimePoint now;
  std::string denied;
  Client::Request last_start;

 private:
  std::string changes(const Reply& present, const std::function<void()>& action) {
    present_ = present;
    changes_.clear();
    action();
    return changes_;
  }
  Reply answer(const Client::Request& request) {
    if (request[1] == denied) return error("NOPERM");
    if (request[1] == "GET") return present_;
    changes_ += (changes_.empty() ? "" : " ") + request[1];
    if (request[1] == "START") {
      present_ = tracking(own, true);
      last_start = request;
    }
    return text("OK");
  }

  Reply present_;
  std::string changes_;
  Questioner questioner_{[this](const Client::Request& request) { return answer(request); },
                         [this] { return now; }};
};

TEST_F(TopHotKeys, ItsOwnTrackingIsReadRemovedAndFollowedByARest) {
  EXPECT_EQ(poll({}), "START");
  EXPECT_EQ(poll(tracking(own, true)), "");
  EXPECT_EQ(poll(tracking(own, false)), "RESET");
  EXPECT_EQ(poll({}), "");
  EXPECT_EQ(keys.rows.size(), 3U);
  EXPECT_EQ(keys.note, "");
  now += HotKeyTracker::rest;
  EXPECT_EQ(poll({}), "START");
}

TEST_F(TopHotKeys, ItsOwnTrackingEndsByItselfAndSamplesABusyServer) {
  poll({}, 250'000);
  EXPECT_EQ(last_start, (Client::Request{"HOTKEYS", "START", "METRICS", "2", "CPU", "NET", "COUNT", "50",
                                         "DURATION", "2", "SAMPLE", "25"}));
}

TEST_F(TopHotKeys, FiguresAreForASecondAndForAllCommands) {
  poll(tracking(operators, true));
  ASSERT_EQ(keys.rows.size(), 3U);
  EXPECT_EQ(keys.rows[0].name, "b");
  EXPECT_DOUBLE_EQ(keys.rows[0].cpu.value(), 0.5);
  EXPECT_EQ(keys.rows[0].traffic, 200);
  EXPECT_FALSE(keys.rows[2].cpu);
}

TEST_F(TopHotKeys, SomeoneElsesTrackingIsOnlyRead) {
  poll({});
  for (const bool is_active : {true, false}) {
    now += 1h;
    EXPECT_EQ(poll(tracking(operators, is_active)), "");
    EXPECT_NE(keys.note, "");
    EXPECT_EQ(finish(tracking(operators, is_active)), "");
  }
}

TEST_F(TopHotKeys, TheUserCanReplaceOnlyATrackingThatHasEnded) {
  tracker.allow_replacing();
  EXPECT_EQ(poll(tracking(operators, true)), "");
  EXPECT_EQ(poll(tracking(operators, false)), "");
  tracker.allow_replacing();
  EXPECT_EQ(poll(tracking(operators, false)), "START");
}

TEST_F(TopHotKeys, FinishingRemovesItsOwnTracking) {
  poll({});
  EXPECT_EQ(finish(tracking(own, true)), "STOP RESET");
  EXPECT_EQ(finish(tracking(own, false)), "RESET");
}

TEST_F(TopHotKeys, AUserWhoMayNotResetStillRestsAndGoesOn) {
  denied = "RESET";
  poll({});
  EXPECT_EQ(poll(tracking(own, false)), "");
  now += HotKeyTracker::rest;
  EXPECT_EQ(poll(tracking(own, false)), "START");
}

TEST_F(TopHotKeys, NothingIsStartedThatCouldNotBeRead) {
  denied = "GET";
  EXPECT_EQ(poll({}), "");
  EXPECT_EQ(keys.note, "This user may not run HOTKEYS GET.");
}

TEST_F(TopHotKeys, WithNoTrackingNothingIsStarted) {
  tracker = HotKeyTracker(false);
  EXPECT_EQ(poll({}), "");
  tracker.allow_replacing();
  EXPECT_EQ(poll(tracking(operators, false)), "");
  EXPECT_EQ(keys.rows.size(), 3U);
}

}  // namespace
}  // namespace aerie::admin::top
