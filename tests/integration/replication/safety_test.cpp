// Replication with no folder, with primaries that offer less, and with replicas that cannot keep up their
// end.
#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <string>

#include "tests/integration/replication/rig.h"
#include "tests/support/contents.h"
#include "tests/support/tls.h"

namespace aerie::test {
namespace {

// Permissions do not stop root, but nobody can make a file in a folder that has been removed.
void take_folder_away(Node& node) {
  const std::string folder = node.server.path("gone");
  std::filesystem::create_directory(folder);
  ASSERT_EQ(node.run("CONFIG SET dir " + folder), "OK");
  std::filesystem::remove(folder);
}

void fill(Node& node, Random& random, int keys) {
  for (int key = 0; key < keys; ++key)
    node.client.call({"SET", "big:" + std::to_string(key), random.bytes(50'000)});
}

TEST(Diskless, BothRolesSyncWithNoFolderUnderWrites) {
  const std::string config = "enable-protected-configs yes\nrepl-diskless-load swapdb";
  Node primary(config);
  std::array replicas{Node(config), Node(config)};
  Random random(1);
  add_samples(primary.client);
  fill(primary, random, 700);
  take_folder_away(primary);
  for (Node& replica : replicas) {
    take_folder_away(replica);
    replica.run(replicaof(primary.server.port()));
  }
  write_load(primary, random, 2000);
  for (Node& replica : replicas) {
    ASSERT_TRUE(catches_up(replica.client, primary.client)) << replica.server.log();
    EXPECT_EQ(replica.run("GET big:699"), primary.run("GET big:699"));
  }
  primary.run("EVAL \"for i = 0, 699 do redis.call('DEL', 'big:' .. i) end\" 0");
  for (Node& replica : replicas) EXPECT_EQ(difference_between(replica, primary), "");
  EXPECT_EQ(primary.info("sync_full"), "2");
}

TEST(Diskless, AReplicaThatStallsIsDroppedAndWritersGoOn) {
  Node primary("snapshot-memory-limit 1mb\nrdbcompression no");
  Random random(2);
  fill(primary, random, 600);
  RawClient stalled = primary.server.connect();
  ASSERT_EQ(stalled.run("REPLCONF capa eof"), "OK");
  stalled.send("PSYNC ? -1");
  ASSERT_TRUE(primary.shows("rdb_bgsave_in_progress", "1"));
  EXPECT_EQ(primary.run("SAVE"), error("ERR Background save already in progress"));
  fill(primary, random, 600);
  EXPECT_TRUE(primary.shows("connected_slaves", "0"));
  EXPECT_TRUE(primary.server.logged("it does not read its snapshot"));
  EXPECT_EQ(primary.run("SAVE"), "OK");
}

TEST(ReplicaSafety, APrimaryWithoutPsyncIsAskedWithSync) {
  for (const std::string& binary : {aerie_binary(), redis_binary()}) {
    if (binary.empty()) return;
    Node primary("rename-command PSYNC \"\"", binary);
    Node replica;
    primary.run("SET before 1");
    replica.follow(primary);
    primary.run("SET after 2");
    EXPECT_TRUE(eventually([&] { return replica.run("MGET before after") == array("1", "2"); }));
    EXPECT_TRUE(replica.run("HELLO").field("role") == "replica");
  }
}

TEST(ReplicaSafety, OneThatCannotLoadBacksOffAndSaysWhy) {
  Node primary;
  Node replica("databases 2");
  primary.run("SELECT 5");
  primary.run("SET a 1");
  replica.run(replicaof(primary.server.port()));
  ASSERT_TRUE(eventually([&] { return replica.server.logged("the next full sync is in 4 s"); }));
  EXPECT_NE(replica.info("master_link_error").find("'databases' is 2"), std::string::npos);
  primary.run("FLUSHALL");
  replica.run("REPLICAOF NO ONE");
  replica.follow(primary);
}

TEST(ReplicaSafety, OneThatFailedToApplyAWriteCountsForNothingUntilAFullSync) {
  Node primary;
  Node replica("replica-read-only no");
  replica.follow(primary);
  primary.run("SET fine 1");
  ASSERT_EQ(primary.run("WAIT 1 20000"), 1);
  replica.run("SET list text");
  primary.run("RPUSH list 1");
  ASSERT_TRUE(catches_up(replica.client, primary.client));
  EXPECT_EQ(primary.run("WAIT 1 200"), 0);
  EXPECT_EQ(replica.info("slave_priority"), "0");
  EXPECT_EQ(primary.run("FAILOVER TIMEOUT 200"), "OK");
  ASSERT_TRUE(primary.shows("master_failover_state", "no-failover"));
  EXPECT_EQ(primary.info("role"), "master");

  // Its snapshot must not let it go on where it was.
  replica.run("SAVE");
  replica.restart();
  replica.follow(primary);
  EXPECT_EQ(replica.run("LRANGE list 0 -1"), array("1"));
  EXPECT_EQ(primary.run("WAIT 1 20000"), 1);
  EXPECT_EQ(replica.info("slave_priority"), "100");
}

TEST(ReplicaSafety, TheHostsNameIsSentWithTls) {
  const Authority authority;
  const Acceptor acceptor;
  Node replica(authority.settings() + "tls-replication yes");
  replica.run("REPLICAOF localhost " + std::to_string(acceptor.port()));
  RawClient link(acceptor.accept());
  const std::string header = link.read_bytes(5);
  const auto byte = [&](std::size_t at) -> std::size_t { return static_cast<unsigned char>(header[at]); };
  EXPECT_NE(link.read_bytes(byte(3) << 8 | byte(4)).find("localhost"), std::string::npos);
}

TEST(ReplicaSafety, AReplicaThatHasFailedAWritePassesItsDataToNoOther) {
  Node primary;
  Node middle("replica-read-only no");
  middle.follow(primary);
  middle.run("SET list text");
  primary.run("LPUSH list 1");
  ASSERT_TRUE(middle.shows("replica_apply_errors", "1"));
  EXPECT_TRUE(middle.server.connect().run("PSYNC ? -1").is_error("NOMASTERLINK"));
}

TEST(ReplicaSafety, ABackupThatIsNotReadHoldsUpNoSave) {
  Node primary("save 3600 1\nrdbcompression no");
  primary.run("SETRANGE big 50000000 x");
  RawClient backup = primary.server.connect();
  backup.run("REPLCONF capa eof rdb-only 1");
  backup.send("SYNC");
  ASSERT_TRUE(eventually([&] { return primary.run("INFO replication").contains("send_bulk"); }));
  EXPECT_EQ(primary.run("SAVE"), "OK");
}

}  // namespace
}  // namespace aerie::test
