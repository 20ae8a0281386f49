#include <gtest/gtest.h>

#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

class BusyScript : public testing::Test {
 protected:
  void start(const std::vector<std::string>& request) {
    runner.send_words(request);
    ASSERT_TRUE(eventually([&] { return other.run("PING").is_error("BUSY"); }));
  }

  ServerProcess server{{.config = "busy-reply-threshold 10"}};
  RawClient runner = server.connect();
  RawClient other = server.connect();
};

TEST_F(BusyScript, IsKilledWhateverItCatchesAndThePipelineGoesOn) {
  start({"EVAL", "while true do pcall(function() while true do redis.call('GET', 'a') end end) end", "0"});
  runner.send("ECHO after");
  EXPECT_TRUE(server.connect().run("GET a").is_error("BUSY"));
  EXPECT_TRUE(other.run("FUNCTION KILL").is_error("BUSY"));
  EXPECT_EQ(other.run("SCRIPT KILL"), "OK");
  EXPECT_TRUE(runner.read().is_error("ERR Script killed by user with SCRIPT KILL..."));
  EXPECT_EQ(runner.read(), "after");
  EXPECT_TRUE(other.run("SCRIPT KILL").is_error("NOTBUSY"));
  EXPECT_EQ(other.run("EVAL 'return 1' 0"), 1);
}

TEST_F(BusyScript, AFunctionIsShownAndKilledEvenAfterItsCallerHasLeft) {
  runner.call({"FUNCTION", "LOAD",
               "#!lua name=l\nredis.register_function('spin', function() while true do end end)"});
  start({"FCALL", "spin", "0", "x"});
  runner.close();
  EXPECT_EQ(other.run("FUNCTION STATS").field("running_script").field("command"),
            array("FCALL", "spin", "0", "x"));
  EXPECT_EQ(other.run("FUNCTION KILL"), "OK");
  EXPECT_TRUE(eventually([&] { return other.run("PING") == "PONG"; }));
}

TEST_F(BusyScript, ClientsThatGiveUpLeaveRoomForTheOneThatKillsIt) {
  RawClient blocked = server.connect();
  blocked.send("BLPOP jobs 0");
  ASSERT_TRUE(eventually([&] { return other.info_number("blocked_clients") == 1; }));
  other.run("CONFIG SET maxclients 5");
  start({"EVAL", "while true do end", "0"});
  blocked.close();
  for (int count = 0; count < 10; ++count) {
    RawClient probe = server.connect();
    probe.send_raw("PING\r\nQUIT\r\n");
    ASSERT_TRUE(probe.read_until_closed().starts_with("-BUSY"));
  }
  EXPECT_EQ(server.connect().run("SCRIPT KILL"), "OK");
  EXPECT_TRUE(runner.read().is_error("ERR Script killed"));
  EXPECT_EQ(other.info_number("blocked_clients"), 0);
}

TEST_F(BusyScript, RepliesFromTheTurnInWhichItBeganAreNotHeldUp) {
  other.send("BLPOP jobs 0");
  ASSERT_TRUE(eventually([&] { return runner.info_number("blocked_clients") == 1; }));
  runner.send_raw("RPUSH jobs x\r\nEVAL 'while true do end' 0\r\n");
  EXPECT_EQ(other.read(), array("jobs", "x"));
  EXPECT_EQ(other.run("SCRIPT KILL"), "OK");
}

TEST_F(BusyScript, ItsReplyDoesNotWaitForTheNextOne) {
  start({"EVAL", "while true do end", "0"});
  runner.send("EVAL 'while true do end' 0");
  EXPECT_EQ(other.run("SCRIPT KILL"), "OK");
  EXPECT_TRUE(runner.read().is_error("ERR Script killed"));
  EXPECT_TRUE(eventually([&] { return other.run("SCRIPT KILL") == "OK"; }));
}

TEST_F(BusyScript, APipelineOfManySharesIsAnsweredToItsEnd) {
  constexpr int count = 10'000;
  start({"EVAL", "while true do end", "0"});
  std::string requests;
  for (int index = 0; index < count; ++index) requests += "PING\r\n";
  other.send_raw(requests + "SCRIPT KILL\r\n");
  for (int index = 0; index < count; ++index) ASSERT_TRUE(other.read().is_error("BUSY"));
  EXPECT_EQ(other.read(), "OK");
}

TEST_F(BusyScript, WhatWaitedBehindABlockedCommandWaitsForItToo) {
  runner.send_raw("BLPOP jobs 0\r\nEVAL 'while true do end' 0\r\nECHO after\r\n");
  RawClient admin = server.connect();
  ASSERT_TRUE(eventually([&] { return admin.info_number("blocked_clients") == 1; }));
  other.send_raw("BLPOP jobs 0\r\nINCR n\r\n");
  ASSERT_TRUE(eventually([&] { return admin.info_number("blocked_clients") == 2; }));
  admin.run("RPUSH jobs a b");
  EXPECT_EQ(other.read(), array("jobs", "b"));
  EXPECT_EQ(admin.run("SCRIPT KILL"), "OK");
  EXPECT_EQ(other.read(), 1);
  EXPECT_EQ(runner.read(), array("jobs", "a"));
  EXPECT_TRUE(runner.read().is_error("ERR Script killed"));
  EXPECT_EQ(runner.read(), "after");
}

TEST_F(BusyScript, ATransactionThatMeetsItIsDiscarded) {
  RawClient late = server.connect();
  late.run("MULTI");
  late.run("APPEND a 1");
  start({"EVAL", "while true do end", "0"});
  EXPECT_TRUE(late.run("EXEC").is_error("EXECABORT Transaction discarded because of: BUSY"));
  other.run("SCRIPT KILL");
  runner.read();
  EXPECT_EQ(late.run("GET a"), nil);
}

TEST_F(BusyScript, OnceItHasWrittenOnlyShutdownNosaveEndsIt) {
  start({"EVAL", "redis.call('APPEND', 'a', 1) while true do end", "0"});
  EXPECT_TRUE(other.run("SCRIPT KILL").is_error("UNKILLABLE"));
  EXPECT_TRUE(other.run("SHUTDOWN").is_error("BUSY"));
  other.send("SHUTDOWN NOSAVE");
  EXPECT_EQ(server.wait(), 0);
  EXPECT_EQ(runner.read_until_closed(), "");
}

}  // namespace
}  // namespace aerie::test
