#include <set>
#include <string>

#include "server/session/session.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using Sets = ServerTest;

TEST_F(Sets, SmallOnesKeepTheirOrderAndIntegersAreSorted) {
  EXPECT_EQ(run("SADD n 3 -70000 1 3"), 3);
  EXPECT_EQ(run("SMEMBERS n"), array("-70000", "1", "3"));
  EXPECT_EQ(run("OBJECT ENCODING n"), "intset");
  EXPECT_EQ(run("SADD n 01 2"), 2);
  EXPECT_EQ(run("SMEMBERS n"), array("-70000", "1", "3", "01", "2"));
  EXPECT_EQ(run("OBJECT ENCODING n"), "listpack");
  call({"SADD", "n", std::string(65, 'x')});
  EXPECT_EQ(run("OBJECT ENCODING n"), "hashtable");
  EXPECT_EQ(run("SMISMEMBER n 01 +1 2"), array(1, 0, 1));
}

TEST_F(Sets, MovingChecksBothTypesAndAnnouncesInOrder) {
  run("SADD a x");
  run("SET text v");
  events();
  EXPECT_EQ(run("SMOVE missing text x"), 0);
  EXPECT_TRUE(run("SMOVE a text x").is_error("WRONGTYPE"));
  EXPECT_EQ(run("SMOVE a a x"), 1);
  EXPECT_EQ(run("SMOVE a b y"), 0);
  EXPECT_EQ(run("SMOVE a b x"), 1);
  EXPECT_EQ(events(), (Lines{"srem a", "del a", "sadd b"}));
}

TEST_F(Sets, AResultMayReplaceOneOfItsOperands) {
  run("SADD a z 3 1 y");
  run("SADD b y 1 3 7 8");
  EXPECT_EQ(run("SINTERCARD 2 a b LIMIT 2"), 2);
  EXPECT_EQ(run("SINTERSTORE a a b"), 3);
  EXPECT_EQ(run("SMEMBERS a"), array("3", "1", "y"));
  EXPECT_EQ(run("SDIFFSTORE b b a missing"), 2);
  EXPECT_EQ(run("OBJECT ENCODING b"), "intset");
  EXPECT_EQ(run("SUNION a b").size(), 5);
  EXPECT_EQ(run("SDIFFSTORE a a a"), 0);
  EXPECT_EQ(run("EXISTS a"), 0);
}

TEST_F(Sets, ADifferenceWithManySmallSetsIsRight) {
  run("SADD all 1 2 3 4 5 6 7 8 9");
  run("SADD a 1");
  run("SADD b 9");
  EXPECT_EQ(run("SDIFF all a b a b a b"), array("2", "3", "4", "5", "6", "7", "8"));
}

TEST_F(Sets, PopsArePropagatedAsRemovals) {
  for (int number = 0; number < 3000; ++number) run("SADD s m" + std::to_string(number));
  propagated();
  const std::string one = run("SPOP s").text();
  EXPECT_EQ(propagated(), Lines{"SREM s " + one});
  const auto many = run("SPOP s 2000").strings();
  EXPECT_EQ(std::set(many.begin(), many.end()).size(), 2000);
  EXPECT_EQ(propagated().size(), 4);  // Two batches in a transaction.
  events();
  EXPECT_EQ(run("SPOP s 9223372036854775807").size(), 999);
  EXPECT_EQ(propagated(), Lines{"DEL s"});
  EXPECT_EQ(events(), (Lines{"spop s", "del s"}));
}

TEST_F(Sets, AnEndlessSampleStopsAtTheOutputLimit) {
  run("SADD s a");
  run("HSET h f v");
  for (const char* line :
       {"SRANDMEMBER s -9223372036854775807", "HRANDFIELD h -4611686018427387903 WITHVALUES"}) {
    TestClient greedy = connect();
    greedy.session().output.set_limit(10000);
    EXPECT_LE(greedy.run_raw(line).size(), 10000);
  }
  EXPECT_EQ(run("SRANDMEMBER s -2"), array("a", "a"));
  EXPECT_EQ(run("SRANDMEMBER s 9223372036854775807"), array("a"));
}

}  // namespace
}  // namespace aerie::test
