#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using CuckooCommands = ServerTest;

TEST_F(CuckooCommands, AddCountAndDeleteItems) {
  EXPECT_EQ(run("CF.INSERT f ITEMS a a"), array(1, 1));
  EXPECT_EQ(run("CF.INSERTNX f ITEMS a b"), array(0, 1));
  EXPECT_EQ(run("CF.COUNT f a"), 2);
  EXPECT_EQ(run("CF.DEL f b"), 1);
  EXPECT_EQ(run("CF.DEL f b"), 0);
  EXPECT_EQ(run("CF.MEXISTS f a b"), array(1, 0));
  EXPECT_EQ(run("CF.INFO f").field("Number of items deleted"), 1);
  EXPECT_EQ(run("CF.DEL missing a"), error("Not found"));
}

TEST_F(CuckooCommands, AFullFilterSaysSo) {
  run("CF.RESERVE f 4 EXPANSION 0");
  EXPECT_EQ(run("CF.INSERT f ITEMS a a a"), array(1, 1, -1));
  EXPECT_EQ(run("CF.ADD f a"), error("Filter is full"));
  use_resp3();
  EXPECT_EQ(run_raw("CF.INSERT f ITEMS a"), "*1\r\n#f\r\n");
}

TEST_F(CuckooCommands, SettingsDoNotRefuseWhatHasAlreadyHappened) {
  run("CF.RESERVE f 4");
  configure("cf-max-expansions", "1");
  configure("cf-bucket-size", "100");
  EXPECT_EQ(run("CF.ADD f a"), error("Maximum expansions reached"));
  TestClient log(core(), TestClient::Kind::replay);
  log.send("CF.ADD f a");
  log.send("CF.INSERT f CAPACITY 4 ITEMS b");
  EXPECT_EQ(run("CF.MEXISTS f a b"), array(1, 1));
}

TEST_F(CuckooCommands, CompactionIsPropagated) {
  run("CF.ADD f a");
  propagated();
  EXPECT_EQ(run("CF.COMPACT f"), "OK");
  EXPECT_EQ(propagated(), Lines{"CF.COMPACT f"});
  run("REPLICAOF 127.0.0.1 0");
  EXPECT_TRUE(run("CF.COMPACT f").is_error("READONLY"));
}

}  // namespace
}  // namespace aerie::test
