#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using TopKCommands = ServerTest;

TEST_F(TopKCommands, KeepTheMostFrequentItems) {
  run("TOPK.RESERVE t 2 1000 3 0.9");
  EXPECT_EQ(run("TOPK.ADD t a b b"), array(nil, nil, nil));
  EXPECT_EQ(run("TOPK.INCRBY t c 5"), array("a"));
  EXPECT_EQ(run("TOPK.LIST t WITHCOUNT"), array("c", 5, "b", 2));
  EXPECT_EQ(run("TOPK.QUERY t a b"), array(0, 1));
  EXPECT_EQ(run("TOPK.COUNT t a z"), array(1, 0));
  EXPECT_EQ(run("TOPK.INFO t"), array("k", 2, "width", 1000, "depth", 3, "decay", "0.9"));
}

TEST_F(TopKCommands, ABadIncrementEndsTheAddingButNotTheReply) {
  run("TOPK.RESERVE t 5");
  propagated();
  const Reply reply = run("TOPK.INCRBY t a 1 b 100001 c 1");
  ASSERT_EQ(reply.size(), 3U);
  EXPECT_TRUE(reply[0].is_nil() && reply[1].is_error() && reply[2].is_error());
  EXPECT_EQ(run("TOPK.LIST t"), array("a"));
  EXPECT_EQ(propagated(), Lines{"TOPK.INCRBY t a 1"});
}

TEST_F(TopKCommands, SizesAreLimited) {
  for (const char* line :
       {"TOPK.RESERVE t 1000001", "TOPK.RESERVE t 1 8 1025 0.9", "TOPK.RESERVE t 1 4294967295 7 0.9"})
    EXPECT_TRUE(run(line).is_error("TopK: k may be at most")) << line;
  EXPECT_EQ(run("DBSIZE"), 0);
}

}  // namespace
}  // namespace aerie::test
