#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

class TDigestCommands : public ServerTest {
 protected:
  void SetUp() override {
    run("TDIGEST.CREATE t");
    run("TDIGEST.ADD t 4 1 3 2");
    propagated();
  }
  std::int64_t unmerged() { return run("TDIGEST.INFO t").field("Unmerged nodes").integer(); }
};

TEST_F(TDigestCommands, AreExactForAFewValues) {
  EXPECT_EQ(run("TDIGEST.QUANTILE t 0 0.5 1"), array("1", "3", "4"));
  EXPECT_EQ(run("TDIGEST.CDF t 0 2.5 9"), array("0", "0.5", "1"));
  EXPECT_EQ(run("TDIGEST.RANK t 0 2 9"), array(-1, 1, 4));
  EXPECT_EQ(run("TDIGEST.REVRANK t 0 2 9"), array(4, 2, -1));
  EXPECT_EQ(run("TDIGEST.BYRANK t 1 4"), array("2", "inf"));
  EXPECT_EQ(run("TDIGEST.BYREVRANK t 1 4"), array("3", "-inf"));
  EXPECT_EQ(run("TDIGEST.TRIMMED_MEAN t 0.25 0.75"), "2.5");
  EXPECT_TRUE(run("TDIGEST.ADD t 9 inf").is_error());
  EXPECT_EQ(run("TDIGEST.MAX t"), "4");
  run("TDIGEST.RESET t");
  EXPECT_EQ(run("TDIGEST.MIN t"), "nan");
}

TEST_F(TDigestCommands, AQueryThatCompressesIsPropagatedButBreaksNoWatch) {
  run("WATCH t");
  run("TDIGEST.CDF t 1");
  run("TDIGEST.CDF t 2");
  EXPECT_EQ(propagated(), Lines{"TDIGEST.QUANTILE t 0"});
  EXPECT_EQ(unmerged(), 0);
  run("MULTI");
  EXPECT_EQ(run("EXEC"), array());
}

TEST_F(TDigestCommands, AReadOnlyScriptMayQuery) {
  EXPECT_EQ(call({"EVAL_RO", "return redis.call('TDIGEST.QUANTILE', 't', 1)", "0"}), array("4"));
  EXPECT_EQ(propagated(), Lines{"TDIGEST.QUANTILE t 0"});
}

TEST_F(TDigestCommands, NothingIsCompressedWhileWritesArePaused) {
  run("CLIENT PAUSE 1000 WRITE");
  EXPECT_EQ(run("TDIGEST.QUANTILE t 0.5"), array("3"));
  EXPECT_EQ(unmerged(), 4);
  EXPECT_EQ(propagated(), Lines{});
}

TEST_F(TDigestCommands, AReplicaCompressesOnlyWhenItsPrimaryDoes) {
  run("REPLICAOF 127.0.0.1 0");
  EXPECT_EQ(run("TDIGEST.QUANTILE t 0.5"), array("3"));
  run("DUMP t");
  EXPECT_EQ(unmerged(), 4);
  TestClient(core(), TestClient::Kind::replay).send("TDIGEST.QUANTILE t 0");
  EXPECT_EQ(unmerged(), 0);
}

TEST_F(TDigestCommands, MergeAddsToTheDestinationUnlessItOverrides) {
  run("TDIGEST.MERGE m 1 t COMPRESSION 50");
  run("TDIGEST.MERGE m 2 t m");
  EXPECT_EQ(run("TDIGEST.INFO m").field("Observations"), 12);
  EXPECT_EQ(run("TDIGEST.INFO m").field("Compression"), 50);
  run("TDIGEST.MERGE m 1 t OVERRIDE");
  EXPECT_EQ(run("TDIGEST.INFO m").field("Observations"), 4);
  EXPECT_TRUE(run("TDIGEST.MERGE m 1 t COMPRESSION 100001").is_error());
}

TEST_F(TDigestCommands, TheTotalWeightIsLimited) {
  int doublings = 0;
  while (run("TDIGEST.MERGE t 1 t") == "OK") ++doublings;
  EXPECT_EQ(doublings, 50);
  EXPECT_EQ(run("TDIGEST.INFO t").field("Observations"), std::int64_t{1} << 52);
  EXPECT_EQ(call({"RESTORE", "copy", "0", run("DUMP t").text()}), "OK");
}

}  // namespace
}  // namespace aerie::test
