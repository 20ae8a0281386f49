// Aerie as a primary, of its own kind and of replicas that the test plays.
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <string>

#include "tests/integration/replication/rig.h"
#include "tests/support/contents.h"

namespace aerie::test {
namespace {

using namespace std::chrono_literals;

std::string read_line(RawClient& link) {
  std::string line;
  while (!line.ends_with("\r\n")) {
    line += link.read_bytes(1);
    if (line == "\n") line.clear();
  }
  return line.substr(0, line.size() - 2);
}

std::string read_rdb(RawClient& link) { return link.read_bytes(std::stoul(read_line(link).substr(1))); }

class Primary : public testing::Test {
 protected:
  // A replica that has taken its copy, and acknowledges only what the test tells it to.
  RawClient play_replica() {
    RawClient link = primary.server.connect();
    link.send("PSYNC ? -1");
    EXPECT_TRUE(read_line(link).starts_with("+FULLRESYNC "));
    read_rdb(link);
    return link;
  }
  std::string copy_after(const std::string& details) {
    RawClient link = primary.server.connect();
    EXPECT_EQ(link.run(details), "OK");
    link.send("SYNC");
    return read_rdb(link);
  }
  std::string answer_to(const std::string& id, std::int64_t offset) {
    RawClient link = primary.server.connect();
    link.send("PSYNC " + id + " " + std::to_string(offset));
    return read_line(link).substr(0, 9);
  }
  std::string offset() { return primary.info("master_repl_offset"); }

  Node primary{"repl-ping-replica-period 3600"};
};

TEST_F(Primary, SyncGivesASnapshotAndThenEveryChange) {
  primary.run("SET before 1");
  RawClient link = primary.server.connect();
  link.send("SYNC");
  EXPECT_NE(read_rdb(link).find("before"), std::string::npos);
  primary.run("SET a 1 IFNE 2");
  primary.run("GET a");
  primary.run("PUBLISH news hello");
  EXPECT_EQ(link.read(), array("SELECT", "0"));
  EXPECT_EQ(link.read(), array("SET", "a", "1"));
  EXPECT_EQ(link.read(), array("PUBLISH", "news", "hello"));
  primary.run("CONFIG SET repl-ping-replica-period 1");
  EXPECT_EQ(link.read(), array("ping"));

  link.send("DEL a");
  EXPECT_EQ(link.read_until_closed().find("ERR"), std::string::npos);
  EXPECT_EQ(primary.run("GET a"), "1");
}

TEST_F(Primary, EachReplicaGetsTheOldestFormatThatItCanRead) {
  add_samples(primary.client);
  EXPECT_EQ(copy_after("REPLCONF capa psync2").substr(0, 9), "REDIS0010");
  EXPECT_EQ(copy_after("REPLCONF version 9.1.0").substr(0, 9), "REDIS0011");
  primary.run("HEXPIRE hash 1000 FIELDS 1 name");
  EXPECT_EQ(copy_after("REPLCONF capa psync2").substr(0, 9), "REDIS0012");
  EXPECT_EQ(copy_after("REPLCONF version 9.1.0").substr(0, 9), "VALKEY080");
}

TEST_F(Primary, RedisCliFetchesASnapshotOrOnlyTheFunctions) {
  const std::string redis = redis_binary();
  if (redis.empty()) return;
  add_samples(primary.client);
  for (const std::string option : {"--rdb", "--functions-rdb"}) {
    ServerProcess copy({.binary = redis, .start = false});
    const Outcome outcome =
        run_program({std::filesystem::path(redis).replace_filename("redis-cli"), "-p",
                     std::to_string(primary.server.port()), option, copy.path("dump.rdb")});
    ASSERT_EQ(outcome.status, 0) << outcome.output;
    copy.start();
    if (option != "--rdb") primary.run("FLUSHALL");
    EXPECT_EQ(difference(contents(copy.connect()), contents(primary.client)), "");
  }
  EXPECT_EQ(primary.info("repl_backlog_active"), "0");
}

TEST_F(Primary, OnlyAPlaceInTheBacklogOfThisHistoryIsContinued) {
  primary.run("CONFIG SET repl-backlog-size 16kb");
  play_replica();
  ASSERT_TRUE(primary.shows("connected_slaves", "0"));
  primary.client.call({"SET", "big", std::string(200'000, 'x')});
  const std::string id = primary.info("master_replid");
  const auto first = primary.client.info_number("repl_backlog_first_byte_offset");
  const auto next = primary.client.info_number("master_repl_offset") + 1;
  EXPECT_GT(first, 100'000);
  EXPECT_GE(next - first, 16 * 1024);
  EXPECT_EQ(answer_to(id, first), "+CONTINUE");
  EXPECT_EQ(answer_to(id, next), "+CONTINUE");
  for (const std::int64_t place : {first - 1, next + 1, INT64_MIN, INT64_MAX})
    EXPECT_EQ(answer_to(id, place), "+FULLRESY");
  EXPECT_EQ(answer_to(std::string(40, 'f'), next), "+FULLRESY");
}

TEST_F(Primary, AReplicaThatDoesNotReadIsDroppedAtItsLimitAndHoldsNobodyUp) {
  primary.run("CONFIG SET client-output-buffer-limit 'replica 8mb 0 0'");
  const RawClient stalled = play_replica();
  Node healthy;
  healthy.follow(primary);
  for (int round = 0; round < 64 && primary.info("connected_slaves") == "2"; ++round) {
    ASSERT_EQ(primary.client.call({"SET", "big", std::string(1 << 20, 'x')}), "OK");
    ASSERT_EQ(primary.run("WAIT 1 20000"), 1);
  }
  EXPECT_EQ(primary.info("connected_slaves"), "1");
  EXPECT_EQ(primary.info("client_output_buffer_limit_disconnections"), "1");
  EXPECT_TRUE(
      eventually([&] { return primary.client.info_number("mem_total_replication_buffers") < 3 << 20; }));
  EXPECT_EQ(primary.info("sync_full"), "2");
}

TEST_F(Primary, WaitCountsAcknowledgements) {
  RawClient link = play_replica();
  primary.run("SET a 1");
  const std::string written = offset();
  EXPECT_EQ(primary.run("WAIT 1 20"), 0);
  for (const char* name : {"SELECT", "SET", "REPLCONF"}) EXPECT_EQ(link.read()[0], name);
  primary.client.send("WAIT 1 0");
  link.send("REPLCONF ACK " + std::to_string(std::stoll(written) - 1));
  EXPECT_TRUE(primary.client.silent_for(50ms));
  link.send("REPLCONF ACK " + written);
  EXPECT_EQ(primary.client.read(), 1);
  EXPECT_EQ(primary.run("WAIT 2 20"), 1);
  EXPECT_EQ(primary.run(R"lua(EVAL "return redis.call('WAIT', 2, 0)" 0)lua"), 1);
  EXPECT_EQ(primary.run("ROLE")[2], array(array("127.0.0.1", "0", written)));

  EXPECT_EQ(primary.run("WAITAOF 0 1 20"), array(0, 0));
  primary.client.send("WAITAOF 0 1 0");
  link.send("REPLCONF ACK " + written + " FACK " + written);
  EXPECT_EQ(primary.client.read(), array(0, 1));
}

TEST_F(Primary, AWaitThatHasTimedOutDoesNotEndALaterBlockingCommand) {
  RawClient link = play_replica();
  primary.run("SET a 1");
  const std::string written = offset();
  primary.client.send_raw("WAIT 1 5\r\nBLPOP queue 0\r\n");
  EXPECT_EQ(primary.client.read(), 0);
  link.send("REPLCONF ACK " + written);
  EXPECT_TRUE(primary.client.silent_for(50ms));
}

TEST_F(Primary, WaitaofWaitsForTheLocalFile) {
  EXPECT_TRUE(primary.run("WAITAOF 1 0 0").is_error("ERR WAITAOF cannot be used when numlocal"));
  primary.client.send_raw("CONFIG SET appendonly yes appendfsync no\r\nSET a 1\r\nWAITAOF 1 0 0\r\n");
  primary.client.read();
  primary.client.read();
  EXPECT_EQ(primary.client.read(), array(1, 0));
  primary.run("SET b 1");
  EXPECT_EQ(primary.run("WAITAOF 0 0 0"), array(0, 0));
  EXPECT_EQ(primary.run("WAITAOF 1 0 0"), array(1, 0));
  primary.restart(SIGKILL);
}

TEST_F(Primary, WritesNeedEnoughReplicasThatAnswerAndSilentOnesAreDropped) {
  primary.run("CONFIG SET min-replicas-to-write 1");
  EXPECT_TRUE(primary.run("SET a 1").is_error("NOREPLICAS"));
  EXPECT_TRUE(primary.run(R"lua(EVAL "return redis.call('SET', 'a', 1)" 0)lua").is_error("NOREPLICAS"));
  EXPECT_EQ(primary.run("GET a"), nil);
  RawClient link = play_replica();
  EXPECT_TRUE(eventually([&] { return primary.run("SET a 1") == "OK"; }));
  primary.run("CONFIG SET min-replicas-max-lag 1 repl-timeout 1");
  link.read_until_closed();
  EXPECT_TRUE(primary.run("SET a 1").is_error("NOREPLICAS"));
}

TEST_F(Primary, AFailoverThatFindsNoSuccessorLetsWritesGoOn) {
  EXPECT_EQ(primary.run("FAILOVER"), error("ERR FAILOVER requires connected replicas."));
  const RawClient link = play_replica();
  EXPECT_EQ(primary.run("FAILOVER TO 127.0.0.1 1"),
            error("ERR FAILOVER target HOST and PORT is not a replica."));
  EXPECT_EQ(primary.run("FAILOVER TIMEOUT 50"), "OK");
  EXPECT_EQ(primary.run("SET a 1"), "OK");
  EXPECT_EQ(primary.info("master_failover_state"), "no-failover");

  EXPECT_EQ(primary.run("FAILOVER"), "OK");
  RawClient writer = primary.server.connect();
  writer.send("SET a 2");
  EXPECT_TRUE(writer.silent_for(50ms));
  EXPECT_EQ(primary.run("REPLICAOF NO ONE"), error("ERR REPLICAOF not allowed while failing over."));
  EXPECT_EQ(primary.run("FAILOVER ABORT"), "OK");
  EXPECT_EQ(writer.read(), "OK");
}

TEST_F(Primary, AFailoverLeadsAwayFromAFailingDisk) {
  Node replica;
  replica.follow(primary);
  primary.run("SET a 1");
  std::filesystem::create_directories(primary.server.path("dump.rdb/in-the-way"));
  primary.run("CONFIG SET save '3600 1'");
  primary.run("BGSAVE");
  ASSERT_TRUE(primary.shows("rdb_last_bgsave_status", "err"));
  EXPECT_EQ(primary.run("FAILOVER"), "OK");
  EXPECT_TRUE(replica.shows("role", "master"));
  EXPECT_EQ(replica.run("INCR a"), 2);
  primary.run("CONFIG SET save ''");
}

TEST_F(Primary, AForcedFailoverGoesToAReplicaThatIsBehind) {
  Node replica;
  replica.follow(primary);
  replica.server.process().signal(SIGSTOP);
  primary.run("SET a 1");
  EXPECT_EQ(
      primary.run("FAILOVER TO 127.0.0.1 " + std::to_string(replica.server.port()) + " FORCE TIMEOUT 20"),
      "OK");
  EXPECT_TRUE(primary.shows("master_failover_state", "failover-in-progress"));
  replica.server.process().signal(SIGCONT);
  EXPECT_TRUE(replica.shows("role", "master"));
  EXPECT_EQ(difference_between(primary, replica), "");
}

TEST_F(Primary, ShutdownWaitsForReplicasUnlessItIsCalledOff) {
  primary.run("CONFIG SET shutdown-timeout 60");
  RawClient link = play_replica();
  primary.run("SET a 1");
  RawClient stopper = primary.server.connect();
  stopper.send("SHUTDOWN");
  ASSERT_TRUE(primary.shows("blocked_clients", "1"));
  EXPECT_EQ(primary.run("SHUTDOWN ABORT"), "OK");
  EXPECT_EQ(stopper.read(), error("ERR Errors trying to SHUTDOWN. Check logs."));

  stopper.send("SHUTDOWN");
  ASSERT_TRUE(primary.shows("blocked_clients", "1"));
  const std::string written = offset();
  primary.client.send("SET a 2");
  EXPECT_TRUE(primary.client.silent_for(50ms));
  link.send("REPLCONF ACK " + written);
  EXPECT_EQ(primary.server.wait(), 0);
  EXPECT_EQ(stopper.read_until_closed(), "");
}

TEST_F(Primary, ReplicasThatAskTogetherEachGetAllOfTheData) {
  primary.run(R"lua(EVAL "for i = 1, 5000 do redis.call('SET', 'key' .. i, i) end" 0)lua");
  Node first;
  Node second;
  for (Node* replica : {&first, &second}) {
    replica->run(replicaof(primary.server.port()));
    primary.run("INCR key1");
  }
  ASSERT_TRUE(
      eventually([&] { return primary.run("INCR key1").is_integer() && primary.run("WAIT 2 5") == 2; }));
  for (Node* replica : {&first, &second}) {
    EXPECT_EQ(replica->run("DBSIZE"), 5000);
    EXPECT_EQ(replica->run("GET key1"), primary.run("GET key1"));
  }
}

}  // namespace
}  // namespace aerie::test
