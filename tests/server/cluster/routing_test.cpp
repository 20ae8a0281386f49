#include <set>

#include "tests/server/cluster/cluster_fixture.h"

namespace aerie::test {
namespace {

using Routing = ClusterTest;

const Reply moved = error("MOVED 15495 127.0.0.1:7001");
const Reply cross_slot = error("CROSSSLOT Keys in request don't hash to the same slot");
const Reply try_again = error("TRYAGAIN Multiple keys request during rehashing of slot");

TEST_F(Routing, ARequestRunsWhereAllItsKeysAre) {
  EXPECT_EQ(run("MSET {b}1 x {b}2 y"), "OK");
  EXPECT_EQ(run("GET a"), moved);
  EXPECT_EQ(run("MGET b c"), cross_slot);
  EXPECT_EQ(run("ZUNIONSTORE b 1 c"), cross_slot);
  EXPECT_EQ(run("CMS.MERGE b 1 c"), cross_slot);
  EXPECT_EQ(run("SPUBLISH a hello"), moved);
  EXPECT_EQ(run("PUBLISH a hello"), 0);
  EXPECT_EQ(connect().run("SUNSUBSCRIBE a b"), array("sunsubscribe", "a", 0));
  configure("cluster-preferred-endpoint-type", "unknown-endpoint");
  EXPECT_EQ(run("GET a"), error("MOVED 15495 :7001"));
}

TEST_F(Routing, ABatchKnowsTheSlotOfACommandWithOneKey) {
  for (const char* name : {"get", "set", "hset", "spublish"})
    EXPECT_TRUE(core().commands.find(name)->has_one_key) << name;
  for (const char* name :
       {"mget", "del", "sort_ro", "georadius", "eval", "copy", "migrate", "xread", "ping", "json.mget"})
    EXPECT_FALSE(core().commands.find(name)->has_one_key) << name;
}

TEST_F(Routing, ATransactionIsOfOneSlotAndIsRedirectedWhole) {
  for (const char* line : {"MULTI", "SET b 1", "SET c 1"}) run(line);
  EXPECT_EQ(run("EXEC"), cross_slot);
  for (const char* line : {"MULTI", "SET b 1"}) run(line);
  lose(3300);
  EXPECT_EQ(run("EXEC"), error("MOVED 3300 127.0.0.1:7001"));
  EXPECT_EQ(run("DBSIZE"), 0);
}

TEST_F(Routing, AScriptStaysOnThisNodeAndWithAShebangInOneSlot) {
  const std::string two_slots = "redis.call('SET', 'b', 1) return redis.call('SET', 'c', 1)";
  EXPECT_EQ(call({"EVAL", two_slots, "0"}), "OK");
  EXPECT_EQ(call({"EVAL", "#!lua flags=allow-cross-slot-keys\n" + two_slots, "0"}), "OK");
  EXPECT_TRUE(call({"EVAL", "#!lua\n" + two_slots, "0"}).contains("keys that do not hash to the same slot"));
  EXPECT_TRUE(call({"EVAL", "return redis.call('GET', 'a')", "0"})
                  .is_error("ERR Script attempted to access a non local key"));
  EXPECT_TRUE(call({"EVAL", "#!lua flags=no-cluster\nreturn 1", "0"}).contains("'no-cluster' flag"));
  EXPECT_EQ(run("EVAL 'return 1' 1 a"), moved);
}

TEST_F(Routing, WhatNeedsAnotherDatabaseOrSlotIsRefused) {
  for (const char* line : {"SELECT 1", "MOVE b 1", "SWAPDB 0 1", "REPLICAOF NO ONE", "FAILOVER"})
    EXPECT_TRUE(run(line).contains("allowed in cluster mode")) << line;
  EXPECT_TRUE(run("SORT b BY weight*").contains("denied in Cluster mode"));
  EXPECT_EQ(run("SORT b BY {b}* GET # GET {b}*->field"), array());
  EXPECT_EQ(run("CONFIG GET databases"), array("databases", "1"));
}

TEST_F(Routing, AMigratingSlotSendsClientsOnForKeysThatHaveGone) {
  run("SET {b}here 1");
  run("CLUSTER SETSLOT 3300 MIGRATING " + other_id);
  EXPECT_EQ(run("GET {b}here"), "1");
  EXPECT_EQ(run("SET {b}new 1"), error("ASK 3300 127.0.0.1:7001"));
  EXPECT_EQ(run("MGET {b}here {b}new"), try_again);
  EXPECT_FALSE(core().engine.gates.settled_slots.contains(3300));
}

TEST_F(Routing, AskingHoldsForOneCommandOrOneTransaction) {
  run("CLUSTER SETSLOT 15495 IMPORTING " + other_id);
  EXPECT_EQ(run("SET a 1"), moved);
  run("ASKING");
  EXPECT_EQ(run("SET a 1"), "OK");
  EXPECT_EQ(run("GET a"), moved);
  for (const char* line : {"ASKING", "MULTI", "INCR a", "INCR a"}) run(line);
  EXPECT_EQ(run("EXEC"), array(2, 3));
  EXPECT_EQ(run("GET a"), moved);
  run("ASKING");
  EXPECT_EQ(run("MGET a {a}other"), try_again);
  EXPECT_EQ(run("GET a"), moved);

  EXPECT_EQ(run("CLUSTER SETSLOT 15495 NODE " + my_id), "OK");
  EXPECT_EQ(run("GET a"), "3");
  EXPECT_TRUE(run("CLUSTER INFO").contains("cluster_my_epoch:3\r"));
}

TEST_F(Routing, AReplicaAnswersReadsAfterReadonly) {
  start_with(nodes_file("slave " + other_id, "", "0-16383"));
  EXPECT_EQ(run("GET a"), moved);
  run("READONLY");
  EXPECT_EQ(run("GET a"), nil);
  EXPECT_EQ(run("SET a 1"), moved);
  run("READWRITE");
  EXPECT_EQ(run("GET a"), moved);
}

TEST_F(Routing, WithoutFullCoverageTheClusterIsDownUnlessToldOtherwise) {
  run("CLUSTER DELSLOTS 15495");
  EXPECT_EQ(run("GET a"), error("CLUSTERDOWN Hash slot not served"));
  EXPECT_EQ(run("GET b"), error("CLUSTERDOWN The cluster is down"));
  configure("cluster-allow-reads-when-down", "yes");
  EXPECT_EQ(run("GET b"), nil);
  EXPECT_EQ(run("SET b 1"), error("CLUSTERDOWN The cluster is down and only accepts read commands"));
  configure("cluster-require-full-coverage", "no");
  EXPECT_EQ(run("SET b 1"), "OK");
}

TEST_F(Routing, ALostSlotTakesItsKeysWaitersAndSubscribersAlong) {
  TestClient waiter = connect();
  TestClient subscriber = connect();
  TestClient watcher = connect();
  run("SET b 1 EX 100");
  run("SET c 1");
  waiter.send("BLPOP {b}queue 0");
  subscriber.run("SSUBSCRIBE {b}news");
  watcher.run("WATCH b");
  propagated();
  lose(3300);
  EXPECT_EQ(waiter.read(), error("MOVED 3300 127.0.0.1:7001"));
  EXPECT_EQ(subscriber.read(), array("sunsubscribe", "{b}news", 0));
  watcher.run("MULTI");
  EXPECT_EQ(watcher.run("EXEC"), nil);
  EXPECT_EQ(propagated(), Lines{"TRIMSLOTS RANGES 1 3300 3300"});
  cron();
  EXPECT_TRUE(run("INFO keyspace").contains("keys=1,expires=0"));
}

TEST_F(Routing, AnOpenSlotStaysOpenWhenTheOtherNodeIsReplaced) {
  run("CLUSTER SETSLOT 3300 MIGRATING " + other_id);
  cluster::Topology& topology = cluster().topology;
  cluster::Node& other = *topology.find(other_id);
  cluster::Node& successor =
      topology.add(cluster::NodeId::parse(std::string(40, 'c')).value(), cluster::NodeFlag::primary);
  successor.address = {"127.0.0.1", 7002};
  successor.shard = other.shard;
  topology.hand_over_slots(other, &successor);
  topology.make_replica(other, &successor);
  EXPECT_EQ(run("GET b"), error("ASK 3300 127.0.0.1:7002"));
}

TEST_F(Routing, APromotedReplicaDropsASlotThatItsPrimaryHadLost) {
  const std::string third_id(40, 'c');
  start_with(third_id + " 127.0.0.1:0@0 master - 0 0 1 connected 0-8191\n" +
             nodes_file("slave " + third_id, ""));
  TestClient(core(), TestClient::Kind::replay).run("SET b stale");
  lose(3300);
  pass(100ms);
  EXPECT_EQ(run("CLUSTER COUNTKEYSINSLOT 3300"), 1);
  run("CLUSTER FAILOVER TAKEOVER");
  EXPECT_EQ(run("CLUSTER COUNTKEYSINSLOT 3300"), 0);
}

TEST_F(Routing, OnlyANodeWithTheSecretMayUseSyncslots) {
  const std::string secret = cluster().member.messenger.secret;
  TestClient stranger = connect();
  EXPECT_EQ(stranger.call({"AUTH", "internal connection", std::string(40, '0')}),
            error("WRONGPASS invalid internal password"));
  EXPECT_TRUE(stranger.run("CLUSTER SYNCSLOTS CONF CAPA x").contains("only allowed for internal clients"));
  EXPECT_TRUE(stranger.is_closed());

  configure("slowlog-log-slower-than", "0");
  EXPECT_EQ(call({"AUTH", "internal connection", secret}), "OK");
  EXPECT_EQ(run("CLUSTER SYNCSLOTS CONF CAPA x"), "OK");
  EXPECT_EQ((run("SLOWLOG GET").to_string() + run("INFO everything").text() + log.text()).find(secret),
            std::string::npos);
  run("RESET");
  EXPECT_TRUE(run("CLUSTER SYNCSLOTS CONF CAPA x").is_error());
}

TEST_F(Routing, AStandaloneServerHasNoInternalClientsAndCountsWhatAClusterWouldRefuse) {
  restart("cluster-compatibility-sample-ratio 100");
  EXPECT_TRUE(call({"AUTH", "internal connection", ""}).contains("non-cluster"));
  for (const char* line :
       {"MGET a b", "MGET {a}1 {a}2", "SELECT 0", "SWAPDB 0 1", "MULTI", "GET a", "GET b", "GET c", "EXEC"})
    run(line);
  EXPECT_TRUE(run("INFO stats").contains("cluster_incompatible_ops:3\r"));
}

}  // namespace
}  // namespace aerie::test
