#include "server/commands/keys/sort.h"

#include "server/core.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using Sort = ServerTest;

TEST_F(Sort, OrdersNumbersOrText) {
  run("RPUSH q 10 9 1e0 -inf 1");
  EXPECT_EQ(run("SORT q"), array("-inf", "1", "1e0", "9", "10"));
  EXPECT_EQ(run("SORT_RO q ALPHA DESC LIMIT 1 2"), array("1e0", "10"));
  EXPECT_EQ(run("SORT q LIMIT 4 9223372036854775807"), array("10"));
  run("RPUSH q text");
  EXPECT_EQ(run("SORT q STORE q"), error("ERR One or more scores can't be converted into double"));
  EXPECT_EQ(run("SORT_RO q STORE r"), error("ERR syntax error"));
  EXPECT_EQ(run("SORT q ALPHA STORE q"), 6);
}

TEST_F(Sort, PatternsReachStringsAndFields) {
  run("SADD ids a b c");
  run("MSET weight:a 2 weight:b -1");
  run("HSET user:a name ann");
  EXPECT_EQ(run("SORT ids BY weight:* GET # GET user:*->name"), array("b", nil, "c", nil, "a", "ann"));
  EXPECT_EQ(run("SORT ids BY weight:* GET user:*->name STORE names"), 3);
  EXPECT_EQ(run("LRANGE names 0 -1"), array("", "", "ann"));
}

TEST_F(Sort, APatternWithNoStarKeepsTheOrderThatTheSourceHas) {
  run("ZADD board 1 c 2 a 3 b");
  EXPECT_EQ(run("SORT board BY nosort DESC LIMIT 1 5"), array("a", "c"));
  run("SADD set c a b");
  run("SORT set BY nosort STORE q");
  EXPECT_EQ(run("LRANGE q 0 -1"), array("a", "b", "c"));
}

TEST_F(Sort, AnEmptyResultRemovesTheDestination) {
  run("SET result old");
  events();
  EXPECT_EQ(run("SORT none STORE result"), 0);
  EXPECT_EQ(events(), Lines{"del result"});
}

TEST_F(Sort, AResultThatMayHaveTiesIsPropagatedItself) {
  run("RPUSH q 2 1");
  propagated();
  run("SORT q STORE r");
  run("SORT q BY none:* ALPHA STORE r");
  EXPECT_EQ(propagated(), (Lines{"SORT q STORE r", "MULTI", "DEL r", "RPUSH r 2 1", "EXEC"}));
}

TEST_F(Sort, TheKeyThatIsWrittenIsFoundWhateverItsNeighboursAreCalled) {
  const std::vector<std::string_view> words{"SORT", "q",   "STORE", "by",   "STORE",
                                            "r",    "GET", "store", "ALPHA"};
  const auto keys = core().commands.find(words)->keys_in(words);
  ASSERT_EQ(keys.size(), 2U);
  EXPECT_EQ(words[keys[1].index], "r");
}

TEST_F(Sort, PatternsAreRefusedToWhoeverMayNotReadEveryKey) {
  CommandTable table;
  add_sort_commands(table, [](const Request&) { return false; });
  const auto sort = [&](const std::vector<std::string_view>& words) {
    core().engine.submit(client().session(), table.find(words), words);
    return client().read();
  };
  EXPECT_TRUE(sort({"SORT", "q", "BY", "w*"}).is_error("ERR BY option of SORT denied"));
  EXPECT_TRUE(sort({"SORT_RO", "q", "GET", "w*"}).is_error("ERR GET option of SORT denied"));
  EXPECT_EQ(sort({"SORT", "q", "BY", "nosort"}), array());
}

}  // namespace
}  // namespace aerie::test
