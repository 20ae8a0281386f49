// The system refuses memory, as it does under a limit on address space.
#include <gtest/gtest.h>

#include <csignal>
#include <string>
#include <vector>

#include "tests/integration/replication/rig.h"

namespace aerie::test {
namespace {

class OutOfMemory : public testing::Test {
 protected:
  void SetUp() override {
    if (sanitized) GTEST_SKIP() << "The sanitizers cannot run under a limit on addresses";
  }

  const std::vector<ResourceLimit> capped{{RLIMIT_AS, 600'000'000}};
};

TEST_F(OutOfMemory, ACommandIsRefusedWholeAndTheServerGoesOn) {
  ServerProcess server({.limits = capped});
  RawClient client = server.connect();
  const std::string value(200'000, 'v');
  int stored = 0;
  for (; stored < 5000; ++stored) {
    const std::string number = std::to_string(stored);
    const Reply reply = client.call({"MSET", "a" + number, value, "b" + number, value, "c" + number, value});
    if (reply.is_error("OOM")) break;
    ASSERT_EQ(reply, "OK");
  }
  EXPECT_LT(stored, 1000);
  EXPECT_EQ(client.run("DBSIZE"), 3 * stored);
  EXPECT_TRUE(client.run("SETRANGE a0 400000000 x").is_error("OOM"));
  EXPECT_EQ(client.run("STRLEN a0"), 200'000);
  client.run("FLUSHALL");
  EXPECT_TRUE(eventually([&] { return client.call({"SET", "a", value}) == "OK"; }));
}

TEST_F(OutOfMemory, AScriptWhoseArgumentsDoNotFitIsRefusedAndTheNextOneRuns) {
  ServerProcess server({.limits = capped});
  RawClient client = server.connect();
  client.call({"FUNCTION", "LOAD",
               "#!lua name=sizes\nredis.register_function('count', function(_, args) return #args end)"});
  // The request fits, and Lua's copy of it does not.
  const std::string word(240'000'000, 'w');
  ASSERT_EQ(client.run("SETRANGE filler 100000000 x"), 100'000'001);
  EXPECT_TRUE(client.call({"EVAL", "return #ARGV", "0", word}).is_error("OOM"));
  EXPECT_TRUE(client.call({"FCALL", "count", "0", word}).is_error("OOM"));
  EXPECT_EQ(client.run("EVAL \"return #ARGV\" 0 a b"), 2);
  EXPECT_TRUE(client.run("EVAL \"error('mine')\" 0").is_error("ERR user_script:1: mine"));
  EXPECT_EQ(client.run("FCALL count 0 a"), 1);
  EXPECT_EQ(client.call({"FUNCTION", "LOAD",
                         "#!lua name=more\nredis.register_function('one', function() return 1 end)"}),
            "more");
}

TEST_F(OutOfMemory, AChangeThatCannotBeHandedOnStillReachesTheFileAndTheReplica) {
  Node primary("appendonly yes\n");
  primary.server.options().limits = capped;
  primary.restart();
  Node replica;
  replica.follow(primary);
  // It stores 1 MB, by way of 700 MB of commands.
  primary.client.call(
      {"EVAL",
       "local value = string.rep('v', 1e6) for i = 1, 700 do redis.call('SET', 'big', value) end "
       "redis.call('SET', 'last', 1)",
       "0"});
  EXPECT_EQ(primary.run("GET last"), "1");
  EXPECT_TRUE(eventually([&] { return primary.run("SET later 1") == "OK"; }));
  EXPECT_EQ(difference_between(replica, primary), "");
  EXPECT_EQ(primary.info("sync_full"), "2");

  primary.restart(SIGKILL);
  EXPECT_EQ(primary.run("MGET last later"), array("1", "1"));
  EXPECT_EQ(primary.run("STRLEN big"), 1'000'000);
}

}  // namespace
}  // namespace aerie::test
