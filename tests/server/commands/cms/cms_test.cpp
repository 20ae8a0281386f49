#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using CountMinCommands = ServerTest;

TEST_F(CountMinCommands, CountAndMerge) {
  run("CMS.INITBYDIM a 100 4");
  run("CMS.INITBYDIM b 100 4");
  EXPECT_EQ(run("CMS.INCRBY a x 5 y 1 x 2"), array(5, 1, 7));
  EXPECT_EQ(run("CMS.INCRBY a x 1 y -1"), error("CMS: Number cannot be negative"));
  run("CMS.INCRBY b x 1");
  EXPECT_EQ(run("CMS.MERGE b 2 a b WEIGHTS 2 -1"), "OK");
  EXPECT_EQ(run("CMS.QUERY b x y z"), array(13, 2, 0));
  EXPECT_EQ(run("CMS.INFO b"), array("width", 100, "depth", 4, "count", 15));
}

TEST_F(CountMinCommands, SizesAreLimited) {
  for (const char* line : {"CMS.INITBYDIM s 1073741824 1", "CMS.INITBYDIM s 1 4097",
                           "CMS.INITBYPROB s 1e-300 0.5", "CMS.INITBYPROB s 0.5 1e-300"})
    EXPECT_EQ(run(line), error("CMS: invalid init arguments")) << line;
  propagated();
  run("CMS.INITBYPROB s 0.001 0.01");
  EXPECT_EQ(propagated(), Lines{"CMS.INITBYDIM s 2000 7"});
}

TEST_F(CountMinCommands, MergeNeedsTheRightToReadItsSources) {
  run("CMS.INITBYDIM mine 10 2");
  run("CMS.INITBYDIM secret 10 2");
  run("ACL SETUSER guest on nopass +@all ~mine");
  run("AUTH guest any");
  EXPECT_EQ(run("CMS.MERGE mine 1 mine"), "OK");
  EXPECT_TRUE(run("CMS.MERGE mine 1 secret").is_error("NOPERM"));
}

}  // namespace
}  // namespace aerie::test
