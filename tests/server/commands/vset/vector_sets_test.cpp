#include <set>
#include <string>

#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

class VectorSets : public ServerTest {
 protected:
  void add_compass() {
    run(R"(VADD points VALUES 2 0 1 north SETATTR '{"cold":1}')");
    run(R"(VADD points VALUES 2 1 0 east SETATTR '{"cold":0}')");
    run("VADD points VALUES 2 0 -1 south");
  }
};

TEST_F(VectorSets, AddsUpdatesAndRemoves) {
  EXPECT_EQ(run("VADD points VALUES 2 3 4 a NOQUANT SETATTR {}"), 1);
  EXPECT_EQ(run("VADD points VALUES 2 0 2 a NOQUANT CAS"), 0);
  EXPECT_EQ(run("VEMB points a"), array("0", "2"));
  EXPECT_EQ(run("VGETATTR points a"), "{}");
  EXPECT_EQ(run("VSETATTR points a ''"), 1);
  EXPECT_EQ(run("VGETATTR points a"), nil);
  EXPECT_EQ(run("TYPE points"), "vectorset");
  EXPECT_EQ(run("VCARD points"), 1);
  EXPECT_EQ(run("VDIM points"), 2);
  EXPECT_EQ(run("VISMEMBER points a"), 1);
  EXPECT_EQ(run("VREM points b"), 0);
  EXPECT_EQ(run("VREM points a"), 1);
  EXPECT_EQ(run("EXISTS points"), 0);
}

TEST_F(VectorSets, SearchesGiveScoresAndAttributes) {
  add_compass();
  EXPECT_EQ(run("VSIM points ELE north WITHSCORES"), array("north", "1", "east", "0.5", "south", "0"));
  EXPECT_EQ(run("VSIM points VALUES 2 1 -5 COUNT 1 WITHATTRIBS"), array("south", nil));
  EXPECT_EQ(run("VSIM points ELE north EPSILON 0.5"), array("north", "east"));
  EXPECT_EQ(run("VSIM points ELE south FILTER '.cold < 2'"), array("east", "north"));
  EXPECT_EQ(run("VLINKS points north")[0].sorted(), array("east", "south"));
  use_resp3();
  EXPECT_EQ(run_raw("VSIM points ELE south COUNT 1 WITHSCORES WITHATTRIBS"),
            "%1\r\n$5\r\nsouth\r\n*2\r\n,1\r\n_\r\n");
}

TEST_F(VectorSets, ReduceProjectsWhatIsAddedAndWhatIsSought) {
  run("VADD small REDUCE 2 VALUES 4 1 1 1 1 flat NOQUANT");
  run("VADD small REDUCE 2 VALUES 4 1 -1 1 -1 wavy NOQUANT");
  EXPECT_EQ(run("VEMB small wavy"), array("0", "2"));
  EXPECT_EQ(run("VSIM small VALUES 4 2 -1 2 -1"), array("wavy", "flat"));
  EXPECT_EQ(run("VINFO small").field("projection-input-dim"), 4);
}

TEST_F(VectorSets, RangesAndRandomMembers) {
  add_compass();
  EXPECT_EQ(run("VRANGE points - +"), array("east", "north", "south"));
  EXPECT_EQ(run("VRANGE points (east [south 1"), array("north"));
  EXPECT_EQ(run("VRANDMEMBER points 9").sorted(), array("east", "north", "south"));
  EXPECT_EQ(run("VRANDMEMBER points -9").size(), 9U);
  std::set<std::vector<std::string>> pairs;
  for (int draw = 0; draw < 200; ++draw) pairs.insert(run("VRANDMEMBER points 2").strings());
  EXPECT_EQ(pairs.size(), 6U);
  for (const auto& pair : pairs) EXPECT_NE(pair[0], pair[1]);
}

TEST_F(VectorSets, ARefusedWriteChangesNothing) {
  add_compass();
  const Reply before = run("DUMP points");
  propagated();
  for (const char* line : {"VADD points VALUES 3 1 1 1 north", "VADD points VALUES 2 1 1 north BIN",
                           "VADD points VALUES 2 1 1 north M 8", "VADD points REDUCE 2 VALUES 2 1 1 north",
                           "VADD new VALUES 2 1 x a", "VADD new REDUCE 3 VALUES 2 1 1 a"}) {
    EXPECT_TRUE(run(line).is_error("ERR ")) << line;
  }
  EXPECT_TRUE(call({"VADD", "new", "REDUCE", "4097", "FP32", std::string(4 * 4097, '\0'), "a"})
                  .is_error("ERR the projection is too big"));
  EXPECT_EQ(call({"VADD", "new", "FP32", std::string(4 * 65537, '\0'), "a"}),
            error("ERR invalid vector specification"));
  EXPECT_EQ(run("DBSIZE"), 1);
  EXPECT_EQ(run("DUMP points"), before);
  EXPECT_EQ(propagated(), Lines{});
}

TEST_F(VectorSets, AFilterCannotBreakItsError) {
  add_compass();
  EXPECT_EQ(run_raw(R"(VSIM points ELE north FILTER "$\r\n+OK")"),
            "-ERR syntax error in FILTER expression near: $  +OK\r\n");
}

TEST_F(VectorSets, EveryChangeIsPropagatedAndSeenByWatch) {
  TestClient watcher = connect();
  propagated();
  for (const char* line : {"VADD k VALUES 1 1 a", "VADD k VALUES 1 -1 a", "VSETATTR k a 1", "VREM k a"}) {
    watcher.run("WATCH k");
    run(line);
    EXPECT_EQ(propagated(), Lines{line});
    watcher.run("MULTI");
    EXPECT_EQ(watcher.run("EXEC"), nil) << line;
  }
}

TEST_F(VectorSets, ACopyIsIndependent) {
  add_compass();
  EXPECT_EQ(run("COPY points other"), 1);
  run("VREM points north");
  EXPECT_EQ(run("VSIM other ELE north"), array("north", "east", "south"));
}

TEST_F(VectorSets, TheNamesAreInCapitalsYetMatchInAnyCase) {
  EXPECT_EQ(run("vcard"), error("ERR wrong number of arguments for 'VCARD' command"));
  EXPECT_EQ(run("COMMAND INFO vsim")[0][0], "VSIM");
  EXPECT_EQ(run("COMMAND LIST FILTERBY MODULE vectorset").size(), 13U);
  EXPECT_EQ(run("ACL SETUSER default -vcard"), "OK");
  EXPECT_TRUE(run("VCARD k").is_error("NOPERM"));
}

}  // namespace
}  // namespace aerie::test
