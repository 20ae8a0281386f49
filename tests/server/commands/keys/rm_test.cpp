#include <string>

#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using Rm = ServerTest;

TEST_F(Rm, AWalkRemovesEveryMatchWhileTheTableShrinks) {
  run("EVAL \"for i = 1, 3000 do redis.call('SET', (i % 10 == 0 and 'keep:' or 'drop:') .. i, i) end\" 0");
  std::string cursor = "0";
  std::int64_t removed = 0;
  int steps = 0;
  do {
    const Reply reply = call({"RM", cursor, "MATCH", "drop:*", "COUNT", "50"});
    cursor = reply[0].text();
    removed += reply[1].integer();
    ++steps;
  } while (cursor != "0");
  EXPECT_EQ(removed, 2700);
  EXPECT_GT(steps, 30);
  EXPECT_EQ(run("DBSIZE"), 300);
}

TEST_F(Rm, IsPlainDeletesToReplicasAndSubscribers) {
  run("SET text a");
  run("RPUSH list a");
  run("SET due a PX 1");
  advance(5ms);
  propagated();
  events();
  EXPECT_EQ(run("RM 0 TYPE LIST"), array("0", 1));
  EXPECT_EQ(run("RM 0 MATCH other"), array("0", 0));
  EXPECT_EQ(run("RM 0 MATCH due"), array("0", 0));
  EXPECT_EQ(propagated(), (Lines{"DEL list", "DEL due"}));
  EXPECT_EQ(events(), (Lines{"del list", "expired due"}));
}

TEST_F(Rm, BadArgumentsRemoveNothing) {
  run("SET key a");
  for (const char* line : {"RM x", "RM 0 COUNT 0", "RM 0 MATCH", "RM 0 MATCH * other"})
    EXPECT_TRUE(run(line).is_error("ERR")) << line;
  EXPECT_EQ(run("DBSIZE"), 1);
}

TEST_F(Rm, NeedsTheRightToDelAndSkipsKeysThatMayNotBeWritten) {
  run("MSET mine:1 a seen:1 a other:1 a");
  run("ACL SETUSER ann on nopass ~mine:* %R~seen:* +@all -del");
  TestClient ann = connect();
  ann.run("AUTH ann any");
  EXPECT_EQ(ann.run("RM 0"), error("NOPERM User ann has no permissions to run the 'del' command"));
  EXPECT_TRUE(ann.run("EVAL \"return redis.call('RM', 0)\" 0").is_error());
  EXPECT_EQ(run("ACL LOG")[0].field("object"), "del");
  run("ACL SETUSER ann +del -@dangerous");
  EXPECT_TRUE(ann.run("RM 0").is_error("NOPERM"));
  EXPECT_EQ(run("DBSIZE"), 3);

  run("ACL SETUSER ann +rm");
  EXPECT_EQ(ann.run("EVAL \"return redis.call('RM', 0, 'MATCH', 'seen:*')\" 0"), array("0", 0));
  EXPECT_EQ(ann.run("RM 0"), array("0", 1));
  EXPECT_EQ(run("KEYS *").sorted(), array("other:1", "seen:1"));
}

TEST_F(Rm, KeepsToThePatternsOfTheSelectorThatAllowsIt) {
  run("MSET tmp:1 a other a");
  run("ACL SETUSER ann on nopass ~* +@all -rm \"(+rm ~tmp:*)\"");
  run("AUTH ann any");
  EXPECT_EQ(run("RM 0"), array("0", 1));
  EXPECT_EQ(run("KEYS *"), array("other"));
}

}  // namespace
}  // namespace aerie::test
