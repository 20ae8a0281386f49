#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using Lists = ServerTest;

TEST_F(Lists, PushAndPopAtBothEnds) {
  EXPECT_EQ(run("RPUSHX q a"), 0);
  EXPECT_EQ(run("RPUSH q c 4"), 2);
  EXPECT_EQ(run("LPUSHX q b a"), 4);
  EXPECT_EQ(run("LPOP q"), "a");
  EXPECT_EQ(run("LPOP q 0"), array());
  EXPECT_EQ(run("RPOP q 9223372036854775807"), array("4", "c", "b"));
  EXPECT_EQ(run_raw("LPOP q"), "$-1\r\n");
  EXPECT_EQ(run_raw("LPOP q 1"), "*-1\r\n");
}

TEST_F(Lists, ExtremeIndexesAreClamped) {
  run("RPUSH q a b c");
  EXPECT_EQ(run("LRANGE q -9223372036854775808 9223372036854775807"), array("a", "b", "c"));
  EXPECT_EQ(run("LRANGE q 0 -4"), array());
  EXPECT_EQ(run("LINDEX q -9223372036854775808"), nil);
  EXPECT_EQ(run("LSET q 3 x"), error("ERR index out of range"));
  EXPECT_EQ(run("LTRIM q 9223372036854775807 -9223372036854775808"), "OK");
  EXPECT_EQ(run("LSET q 0 x"), error("ERR no such key"));
}

TEST_F(Lists, ItemsAreFoundByTheirExactText) {
  run("RPUSH q 1 01 1 +1 1");
  EXPECT_EQ(run("LPOS q 1 RANK -2 COUNT 0"), array(2, 0));
  EXPECT_EQ(run("LPOS q 1 RANK 2 MAXLEN 2"), nil);
  EXPECT_EQ(run("LINSERT q AFTER 01 x"), 6);
  EXPECT_EQ(run("LINSERT q BEFORE 001 x"), -1);
  EXPECT_EQ(run("LREM q -2 1"), 2);
  EXPECT_EQ(run("LRANGE q 0 -1"), array("1", "01", "x", "+1"));
}

TEST_F(Lists, MovingTheOnlyItemOntoItsOwnListKeepsTheKey) {
  run("RPUSH q a");
  events();
  EXPECT_EQ(run("LMOVE q q LEFT RIGHT"), "a");
  EXPECT_EQ(events(), (Lines{"rpush q", "lpop q"}));
  EXPECT_EQ(run("RPOPLPUSH q r"), "a");
  EXPECT_EQ(events(), (Lines{"lpush r", "rpop q", "del q"}));
}

TEST_F(Lists, AMoveToAnotherTypeLosesNothing) {
  run("RPUSH q a");
  run("APPEND text a");
  EXPECT_TRUE(run("LMOVE q text LEFT LEFT").is_error("WRONGTYPE"));
  EXPECT_EQ(run("LLEN q"), 1);
}

TEST_F(Lists, PopsFromSeveralKeysArePropagatedAsPlainOnes) {
  run("RPUSH q a b c d e f");
  propagated();
  EXPECT_EQ(run("BLPOP none q 0"), array("q", "a"));
  EXPECT_EQ(run("BLMOVE q r left right 0"), "b");
  EXPECT_EQ(run("BRPOPLPUSH q r 0"), "f");
  EXPECT_EQ(run("BLMPOP 0 1 q RIGHT"), array("q", array("e")));
  EXPECT_EQ(run("LMPOP 2 none q LEFT COUNT 9"), array("q", array("c", "d")));
  EXPECT_EQ(propagated(), (Lines{"LPOP q", "LMOVE q r left right", "RPOPLPUSH q r", "RPOP q 1", "LPOP q 2"}));
}

}  // namespace
}  // namespace aerie::test
