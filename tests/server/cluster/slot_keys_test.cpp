#include <set>

#include "tests/server/cluster/cluster_fixture.h"

namespace aerie::test {
namespace {

class SlotKeys : public ClusterTest {
 protected:
  void serve_all_slots(const std::string& settings = "") {
    start_with(nodes_file("master -", "0-16383", ""), settings);
  }

  // The keys of a whole walk, in which none may come twice.
  std::set<std::string> walk(const std::string& command, const std::string& options = "") {
    std::set<std::string> keys;
    std::string cursor = "0";
    do {
      const Reply reply = run(std::string(command).append(" ").append(cursor).append(" ").append(options));
      for (const std::string& key : reply[1].strings()) EXPECT_TRUE(keys.insert(key).second) << key;
      cursor = reply[0].text();
    } while (cursor != "0");
    return keys;
  }
};

TEST_F(SlotKeys, ScansMeetEveryKeyOfEverySlot) {
  serve_all_slots();
  fill("key", 500);
  fill("{a}", 300);
  EXPECT_EQ(run("KEYS *").size(), 800U);
  EXPECT_EQ(walk("SCAN").size(), 800U);
  EXPECT_EQ(walk("CLUSTERSCAN").size(), 800U);
  EXPECT_EQ(walk("CLUSTERSCAN", "MATCH {a}1?").size(), 10U);
  EXPECT_EQ(walk("CLUSTERSCAN", "SLOT 15495 COUNT 7").size(), 300U);
  EXPECT_EQ(run("CLUSTER COUNTKEYSINSLOT 15495"), 300);
  EXPECT_EQ(run("CLUSTER GETKEYSINSLOT 15495 7").size(), 7U);
}

TEST_F(SlotKeys, ClusterscanLeadsOnToTheNextNode) {
  run("SET b 1");
  const Reply reply = run("CLUSTERSCAN 0-{b}-0");
  EXPECT_EQ(reply[1], array("b"));
  EXPECT_EQ(run("CLUSTERSCAN " + reply[0].text()), error("MOVED 8192 127.0.0.1:7001"));
  // Another process has made this cursor, so its position counts for nothing.
  EXPECT_EQ(run("CLUSTERSCAN other-{b}-549755813887")[1], array("b"));
}

TEST_F(SlotKeys, KeysExpireAndAreEvictedInEverySlot) {
  serve_all_slots("maxmemory-policy volatile-lru");
  for (int index = 0; index < 600; ++index)
    call({"SET", std::to_string(index), "v", "PX", index % 2 == 0 ? "100" : "1000000"});
  run("SET lasting v");
  pass(1s);
  cron();
  EXPECT_EQ(run("DBSIZE"), 301);
  configure("maxmemory", "1");
  cron();
  EXPECT_EQ(run("KEYS *"), array("lasting"));
  EXPECT_EQ(run("RANDOMKEY"), "lasting");
  EXPECT_TRUE(run("SET more v").is_error("OOM"));
}

TEST_F(SlotKeys, KeysOfAnotherShardsSlotAreHiddenAndNeverEvicted) {
  TestClient source(core(), TestClient::Kind::replay);
  source.run("SET a 1 PX 1000000");
  run("SET b 1");
  EXPECT_EQ(run("KEYS *"), array("b"));
  configure("maxmemory-policy", "volatile-lru");
  configure("maxmemory", "1");
  cron();
  EXPECT_TRUE(run("SET c 1").is_error("OOM"));
  EXPECT_EQ(source.run("GET a"), "1");
  EXPECT_EQ(run("TRIMSLOTS RANGES 1 3300 3300"), error("ERR the slot 3300 is served by this node"));
  EXPECT_EQ(run("TRIMSLOTS RANGES 1 15000 16000"), "OK");
  EXPECT_EQ(source.run("GET a"), nil);
}

TEST_F(SlotKeys, ASnapshotKeepsSlotsThatAreDroppedWhileItRuns) {
  for (const int steps : {0, 1, 3, 12}) {
    serve_all_slots();
    fill("key", 2000);
    fill("{b}", 500);
    make_large("{b}big", "set");
    const Reply size = run("DBSIZE");
    run("BGSAVE");
    step_jobs(steps);
    lose(3300);
    run("SET key1 changed");
    finish_jobs();
    const MemoryDisk files = disk();
    start_on(files);
    EXPECT_EQ(run("DBSIZE"), size);
    EXPECT_EQ(run("SCARD {b}big"), 400);
    EXPECT_NE(run("GET key1"), "changed");
  }
}

TEST_F(SlotKeys, AnAofWithATrimLoadsInAClusterAndOutside) {
  serve_all_slots("appendonly yes");
  run("SET b 1");
  run("SET c 1");
  lose(3300);
  run("PING");
  cluster().before_replies();
  finish_jobs();
  const MemoryDisk files = disk();
  start_from(files, "appendonly yes");
  EXPECT_EQ(run("CLUSTER COUNTKEYSINSLOT 3300"), 0);
  EXPECT_EQ(run("GET c"), "1");
  start_on(files, "appendonly yes");
  EXPECT_EQ(run("KEYS *"), array("c"));
}

TEST_F(SlotKeys, AtTheStartKeysClaimUnassignedSlotsAndLeaveOthers) {
  restart("");
  run("MSET a 1 b 2");
  run("SAVE");
  MemoryDisk files = disk();
  files.put("./nodes.conf", nodes_file("master -", ""));
  start_from(files, "cluster-require-full-coverage no");
  EXPECT_EQ(run("GET b"), "2");
  EXPECT_EQ(run("CLUSTER COUNTKEYSINSLOT 15495"), 0);
}

TEST_F(SlotKeys, SlotStatsCountWhatIsSwitchedOn) {
  EXPECT_EQ(run("CLUSTER SLOT-STATS SLOTSRANGE 8191 9000"), array(array(8191, array("key-count", 0))));
  EXPECT_TRUE(run("CONFIG SET cluster-slot-stats-enabled mem").contains("cannot be enabled at runtime"));
  start_with(nodes_file(), "cluster-slot-stats-enabled yes");
  run("SET b 1");
  make_large("{c}big", "list");
  const Reply biggest = run("CLUSTER SLOT-STATS ORDERBY memory-bytes LIMIT 2");
  EXPECT_EQ(biggest[0][0], 7365);
  EXPECT_GT(biggest[0][1].field("memory-bytes").integer(), 400'000);
  EXPECT_EQ(biggest[1][1].field("network-bytes-in"), 27);
  EXPECT_EQ(biggest[1][1].field("network-bytes-out"), 5);
  run("SET {c}big small");
  EXPECT_LT(run("CLUSTER SLOT-STATS SLOTSRANGE 7365 7365")[0][1].field("memory-bytes").integer(), 200);
}

}  // namespace
}  // namespace aerie::test
