#include <cstddef>
#include <map>
#include <set>
#include <string>

#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

// Each test runs on both forms of the value.
class SortedSets : public ServerTest, public testing::WithParamInterface<const char*> {
 protected:
  SortedSets() {
    if (std::string(GetParam()) == "skiplist") configure("zset-max-listpack-entries", "0");
    run("ZADD z 1 a 2 b 3 c 4 d");
    events();
    propagated();
  }

  TestClient waiting(std::string_view line) {
    TestClient waiter = connect();
    waiter.send(line);
    EXPECT_FALSE(waiter.has_reply());
    return waiter;
  }
};

INSTANTIATE_TEST_SUITE_P(Forms, SortedSets, testing::Values("listpack", "skiplist"));

TEST_P(SortedSets, EqualScoresAreOrderedByBytes) {
  EXPECT_EQ(run("OBJECT ENCODING z"), GetParam());
  EXPECT_EQ(run("ZADD z 2 ba 2 B -inf d"), 2);
  EXPECT_EQ(run("ZRANGE z 0 -1"), array("d", "a", "B", "b", "ba", "c"));
  EXPECT_EQ(run("ZRANK z ba"), 4);
  EXPECT_EQ(run("ZREVRANK z d WITHSCORE"), array(5, "-inf"));
  EXPECT_EQ(run("ZMSCORE z a none"), array("1", nil));
}

TEST_P(SortedSets, ConditionsDecideWhatIsAddedOrMoved) {
  EXPECT_EQ(run("ZADD z NX 9 a 5 e"), 1);
  EXPECT_EQ(run("ZADD z XX CH 9 b 6 f"), 1);
  EXPECT_EQ(run("ZADD z GT CH 0 c 8 d"), 1);
  EXPECT_EQ(run("ZADD z LT INCR 1 a"), nil);
  EXPECT_EQ(run("ZINCRBY z 0.5 a"), "1.5");
  EXPECT_EQ(run("ZRANGE z 0 -1 WITHSCORES"), array("a", "1.5", "c", "3", "e", "5", "d", "8", "b", "9"));
  EXPECT_EQ(events(), (Lines{"zadd z", "zadd z", "zadd z", "zincr z"}));
}

TEST_P(SortedSets, WhatChangesNothingIsNeitherAnnouncedNorPropagated) {
  for (const char* line : {"ZADD z 1 a", "ZADD none XX 1 a", "ZREM z x", "ZPOPMIN z 0",
                           "ZREMRANGEBYRANK z 9 10", "ZUNIONSTORE none 1 none", "ZINCRBY z 0 a"}) {
    EXPECT_FALSE(run(line).is_error()) << line;
  }
  EXPECT_EQ(run("EXISTS none"), 0);
  EXPECT_EQ(events(), Lines{});
  EXPECT_EQ(propagated(), Lines{});
}

TEST_P(SortedSets, ACommandThatFailsChangesNothing) {
  EXPECT_EQ(run("ZADD z 7 a nan b"), error("ERR value is not a valid float"));
  run("ZADD z inf d");
  EXPECT_EQ(run("ZINCRBY z -inf d"), error("ERR resulting score is not a number (NaN)"));
  run("SET text x");
  EXPECT_TRUE(run("ZUNIONSTORE z 2 z text").is_error("WRONGTYPE"));
  EXPECT_EQ(run("ZMSCORE z a b c d"), array("1", "2", "3", "inf"));
}

TEST_P(SortedSets, RangesGoByRankScoreOrName) {
  EXPECT_EQ(run("ZRANGE z 0 1 REV"), array("d", "c"));
  EXPECT_EQ(run("ZRANGE z (1 +inf BYSCORE LIMIT 1 5"), array("c", "d"));
  EXPECT_EQ(run("ZREVRANGEBYSCORE z (4 -inf LIMIT 1 1"), array("b"));
  EXPECT_EQ(run("ZCOUNT z 2 (4"), 2);
  run("ZADD names 0 ann 0 bo 0 bob 0 cy");
  EXPECT_EQ(run("ZRANGEBYLEX names [bo (c"), array("bo", "bob"));
  EXPECT_EQ(run("ZRANGE names + (bo BYLEX REV"), array("cy", "bob"));
  EXPECT_EQ(run("ZREMRANGEBYLEX names - [bo"), 2);
  EXPECT_EQ(run("ZLEXCOUNT names - +"), 2);
}

TEST_P(SortedSets, ExtremeCountsAndOffsetsDoNotOverflow) {
  EXPECT_EQ(run("ZRANGE z -9223372036854775808 9223372036854775807").size(), 4U);
  EXPECT_EQ(run("ZRANGEBYSCORE z 0 9 LIMIT 9223372036854775807 9223372036854775807"), array());
  EXPECT_EQ(run("ZRANGEBYSCORE z 0 9 LIMIT -1 2"), array());
  EXPECT_EQ(run("ZRANDMEMBER z 9223372036854775807").size(), 4U);
  EXPECT_EQ(run("ZRANDMEMBER z -9223372036854775807 WITHSCORES"), error("ERR value is out of range"));
  EXPECT_EQ(run("ZUNION 9223372036854775807 z"), error("ERR syntax error"));
  EXPECT_EQ(run("ZPOPMAX z 9223372036854775807").size(), 8U);
}

TEST_P(SortedSets, RemovingTheLastMemberRemovesTheKey) {
  EXPECT_EQ(run("ZREM z a x"), 1);
  EXPECT_EQ(run("ZREMRANGEBYRANK z -1 -1"), 1);
  EXPECT_EQ(run("ZREMRANGEBYSCORE z -inf +inf"), 2);
  EXPECT_EQ(run("EXISTS z"), 0);
  EXPECT_EQ(events(), (Lines{"zrem z", "zremrangebyrank z", "zremrangebyscore z", "del z"}));
}

TEST_P(SortedSets, AStoreMayOverwriteItsOwnSource) {
  run("EXPIRE z 100");
  EXPECT_EQ(run("ZRANGESTORE z z 1 -1"), 3);
  EXPECT_EQ(run("TTL z"), -1);
  EXPECT_EQ(run("ZUNIONSTORE z 2 z z WEIGHTS 1 10"), 3);
  EXPECT_EQ(run("ZRANGE z 0 -1 WITHSCORES"), array("b", "22", "c", "33", "d", "44"));
  EXPECT_EQ(run("ZDIFFSTORE z 2 z z"), 0);
  EXPECT_EQ(events(), (Lines{"expire z", "zrangestore z", "zunionstore z", "del z"}));
}

TEST_P(SortedSets, ScoresAreCombinedAsAsked) {
  run("ZADD y 10 c 0 d 5 e");
  EXPECT_EQ(run("ZINTER 2 z y WITHSCORES"), array("d", "4", "c", "13"));
  EXPECT_EQ(run("ZINTER 2 z y AGGREGATE MIN WITHSCORES"), array("d", "0", "c", "3"));
  EXPECT_EQ(run("ZINTER 2 z y WEIGHTS 1 inf AGGREGATE MAX WITHSCORES"), array("d", "4", "c", "inf"));
  EXPECT_EQ(run("ZUNION 2 z y AGGREGATE COUNT"), array("a", "b", "e", "c", "d"));
  EXPECT_EQ(run("ZDIFF 2 z y"), array("a", "b"));
  EXPECT_EQ(run("ZDIFF 9 z y none none none none none none none"), array("a", "b"));
  EXPECT_EQ(run("ZINTERCARD 2 z y LIMIT 1"), 1);
}

TEST_P(SortedSets, APlainSetCountsWithScoresOfOne) {
  run("SADD words a x");
  run("SADD numbers 10 20");
  EXPECT_EQ(run("ZINTER 2 z words WEIGHTS 1 5 WITHSCORES"), array("a", "6"));
  EXPECT_EQ(run("ZUNION 2 numbers words"), array("10", "20", "a", "x"));
  EXPECT_EQ(run("ZDIFF 2 words z WITHSCORES"), array("x", "1"));
}

TEST_P(SortedSets, Resp3HasPairsAndDoubles) {
  use_resp3();
  EXPECT_EQ(run_raw("ZRANGE z 0 0 WITHSCORES"), "*1\r\n*2\r\n$1\r\na\r\n,1\r\n");
  EXPECT_EQ(run_raw("ZPOPMIN z"), "*2\r\n$1\r\na\r\n,1\r\n");
  EXPECT_EQ(run_raw("ZPOPMAX z 1"), "*1\r\n*2\r\n$1\r\nd\r\n,4\r\n");
}

TEST_P(SortedSets, RandomPicksAreFair) {
  std::map<std::string, int> picks;
  for (const std::string& member : run("ZRANDMEMBER z -4000").strings()) ++picks[member];
  for (int i = 0; i < 1000; ++i) {
    const Reply two = run("ZRANDMEMBER z 2");
    ASSERT_NE(two[0], two[1]);
    for (const std::string& member : two.strings()) ++picks[member];
    ++picks[run("ZRANDMEMBER z").text()];
  }
  for (const char* member : {"a", "b", "c", "d"}) EXPECT_NEAR(picks[member], 1750, 250) << member;
}

TEST_P(SortedSets, AScanSeesEveryMemberWhileTheSetGrows) {
  for (int i = 0; i < 100; ++i) run("ZADD z 1 old" + std::to_string(i));
  std::set<std::string> seen;
  std::string cursor = "0";
  int added = 0;
  do {
    const Reply step = run("ZSCAN z " + cursor + " MATCH old*");
    cursor = step[0].text();
    for (std::size_t at = 0; at < step[1].size(); at += 2) seen.insert(step[1][at].text());
    for (int i = 0; i < 20 && added < 1500; ++i) run("ZADD z 2 new" + std::to_string(added++));
  } while (cursor != "0");
  EXPECT_EQ(seen.size(), 100U);
}

TEST_P(SortedSets, WaitersAreServedInOrderAndPropagatedAsPlainPops) {
  auto first = waiting("BZPOPMAX other q 0");
  auto second = waiting("BZMPOP 0 1 q MIN COUNT 5");
  auto third = waiting("BZPOPMIN q 2");
  run("ZRANGESTORE q z 0 2");
  EXPECT_EQ(first.read(), array("q", "c", "3"));
  EXPECT_EQ(second.read(), array("q", array(array("a", "1"), array("b", "2"))));
  EXPECT_EQ(propagated(), (Lines{"ZRANGESTORE q z 0 2", "ZPOPMAX q", "ZPOPMIN q 2"}));
  EXPECT_EQ(events(), (Lines{"zrangestore q", "zpopmax q", "zpopmin q", "del q"}));
  run("RPUSH q not-a-sorted-set");
  EXPECT_FALSE(third.has_reply());
  advance(2s);
  EXPECT_EQ(third.read().bytes(), "*-1\r\n");
}

TEST_P(SortedSets, NothingWaitsInsideATransaction) {
  for (const char* line : {"MULTI", "BZPOPMIN q 0", "BZMPOP 0 1 q MAX"}) run(line);
  EXPECT_EQ(run_raw("EXEC"), "*2\r\n*-1\r\n*-1\r\n");
}

TEST_P(SortedSets, ARangeOfNamesAmongUnequalScoresIsPropagatedAsRanks) {
  run("ZADD even 0 a 0 b 0 c");
  run("ZADD uneven 1 a 2 b 3 c");
  propagated();
  for (const char* line :
       {"ZREMRANGEBYLEX even [b +", "ZRANGESTORE d uneven + [b BYLEX REV", "ZREMRANGEBYLEX uneven [b +"})
    run(line);
  EXPECT_EQ(propagated(),
            (Lines{"ZREMRANGEBYLEX even [b +", "ZRANGESTORE d uneven 1 2", "ZREMRANGEBYRANK uneven 1 2"}));
}

}  // namespace
}  // namespace aerie::test
