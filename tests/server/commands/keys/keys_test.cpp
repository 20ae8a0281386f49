#include <set>
#include <string>

#include "server/core.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using Keys = ServerTest;
using Expiry = ServerTest;

TEST_F(Keys, DelCountsEachKeyOnceAndExistsEachMention) {
  run("MSET a 1 b 2");
  EXPECT_EQ(run("EXISTS a a b c"), 3);
  EXPECT_EQ(run("TOUCH a c"), 1);
  EXPECT_EQ(run("DEL a a c"), 1);
  EXPECT_EQ(run("UNLINK b"), 1);
  EXPECT_EQ(run("DBSIZE"), 0);
}

TEST_F(Keys, RenameCarriesTheExpiryAndDropsTheTargets) {
  run("SET a 1 EX 100");
  run("SET b 2 EX 5");
  events();
  EXPECT_EQ(run("RENAMENX a b"), 0);
  EXPECT_EQ(run_raw("RENAME a a"), "+OK\r\n");
  EXPECT_EQ(run_raw("RENAME a b"), "+OK\r\n");
  EXPECT_EQ(events(), (Lines{"rename_from a", "rename_to b"}));
  EXPECT_EQ(run("GET b"), "1");
  EXPECT_EQ(run("TTL b"), 100);
  EXPECT_EQ(run_raw("RENAME a c"), "-ERR no such key\r\n");
  EXPECT_EQ(run("RENAMENX b c"), 1);
  EXPECT_EQ(run("DBSIZE"), 1);
}

TEST_F(Keys, ACopyIsIndependent) {
  call({"SET", "a", std::string(1000, 'x'), "EX", "100"});
  EXPECT_EQ(run("COPY a b"), 1);
  run("APPEND a y");
  EXPECT_EQ(run("COPY a b"), 0);
  EXPECT_EQ(run("STRLEN b"), 1000);
  EXPECT_EQ(run("TTL b"), 100);
  EXPECT_EQ(run("COPY a b REPLACE"), 1);
  EXPECT_EQ(run("STRLEN b"), 1001);
  EXPECT_EQ(run_raw("COPY a a"), "-ERR source and destination objects are the same\r\n");
}

TEST_F(Keys, MoveAndSwapdbCrossDatabases) {
  run("SET a 1 EX 100");
  EXPECT_EQ(run_raw("MOVE a 16"), "-ERR DB index is out of range\r\n");
  EXPECT_EQ(run("MOVE a 1"), 1);
  run("SET a 2");
  EXPECT_EQ(run("MOVE a 1"), 0);
  run("SWAPDB 0 1");
  EXPECT_EQ(run("TTL a"), 100);
  run("FLUSHDB");
  run("SWAPDB 1 0");
  EXPECT_EQ(run("GET a"), "2");
}

TEST_F(Keys, FlushingNothingIsStillPropagated) {
  propagated();
  run("FLUSHALL ASYNC");
  EXPECT_EQ(run_raw("FLUSHALL SYNC ASYNC"), "-ERR syntax error\r\n");
  EXPECT_EQ(propagated(), Lines{"FLUSHALL ASYNC"});
}

TEST_F(Keys, ScanMeetsEveryLiveKeyAndRemovesTheExpired) {
  for (int i = 0; i < 3000; ++i) call({"SET", "k" + std::to_string(i), "v", "EX", i % 10 == 0 ? "100" : "1"});
  advance(2s);
  EXPECT_EQ(run("KEYS k*").size(), 300);
  std::set<std::string> seen;
  std::string cursor = "0";
  do {
    const Reply step = call({"SCAN", cursor, "TYPE", "string"});
    cursor = step[0].text();
    for (const Reply& key : step[1].elements()) seen.insert(key.text());
  } while (cursor != "0");
  EXPECT_EQ(seen.size(), 300);
  EXPECT_EQ(run("DBSIZE"), 300);
}

TEST_F(Keys, RandomkeyEndsWhenAllKeysHaveExpired) {
  run("SET a 1 PX 1");
  advance(2ms);
  run("CLIENT PAUSE 1000 WRITE");
  EXPECT_EQ(run("RANDOMKEY"), "a");
  run("CLIENT UNPAUSE");
  EXPECT_EQ(run_raw("RANDOMKEY"), "$-1\r\n");
}

TEST_F(Keys, OnlyUsesResetTheIdleTime) {
  run("SET a 1");
  advance(7s);
  for (const char* line : {"TYPE a", "TTL a", "EXISTS a", "OBJECT ENCODING a"}) run(line);
  EXPECT_EQ(run("OBJECT IDLETIME a"), 7);
  run("TOUCH a");
  EXPECT_EQ(run("OBJECT IDLETIME a"), 0);
}

TEST_F(Expiry, AKeyLastsThroughItsMillisecond) {
  run("SET a 1");
  run("PEXPIRE a 1500");
  EXPECT_EQ(run("TTL a"), 2);
  EXPECT_EQ(run("PEXPIRETIME a"), start_ms + 1500);
  advance(1500ms);
  EXPECT_EQ(run("PTTL a"), 0);
  advance(1ms);
  EXPECT_EQ(run("PTTL a"), -2);
}

TEST_F(Expiry, ConditionsTakeNoExpiryAsTheLatest) {
  run("SET a 1");
  EXPECT_EQ(run("EXPIRE a 50 GT"), 0);
  EXPECT_EQ(run("EXPIRE a 50 XX LT"), 0);
  EXPECT_EQ(run("EXPIRE a 50 LT"), 1);
  EXPECT_EQ(run("EXPIRE a 60 NX"), 0);
  EXPECT_EQ(run("EXPIRE a 50 GT"), 0);
  EXPECT_EQ(run("EXPIRE a 60 XX GT"), 1);
  EXPECT_EQ(run("PERSIST a"), 1);
  EXPECT_EQ(run("TTL a"), -1);
}

TEST_F(Expiry, IsPropagatedAsAMomentOrADeletion) {
  run("SET a 1");
  propagated();
  run("EXPIRE a 1 NX");
  run("EXPIRE a 0");
  EXPECT_EQ(propagated(), (Lines{"PEXPIREAT a 1893456001000", "DEL a"}));
}

TEST_F(Expiry, ExtremeTimesDoNotOverflow) {
  run("SET a 1");
  EXPECT_EQ(run_raw("EXPIRE a -9223372036854775807"), "-ERR invalid expire time in 'expire' command\r\n");
  EXPECT_EQ(run_raw("PEXPIRE a 9223372036854775807"), "-ERR invalid expire time in 'pexpire' command\r\n");
  EXPECT_EQ(run("PEXPIREAT a 9223372036854775807"), 1);
  EXPECT_EQ(run("EXPIRETIME a"), 9223372036854776);
}

}  // namespace
}  // namespace aerie::test
