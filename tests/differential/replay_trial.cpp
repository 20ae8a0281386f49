#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <set>
#include <string>

#include "tests/differential/generator.h"
#include "tests/differential/trial.h"
#include "tests/support/contents.h"
#include "tests/support/replication.h"
#include "tests/support/server_process.h"

namespace aerie::test::differential {
namespace {

constexpr int databases = 16;
constexpr int rounds = 4;
constexpr int pipelines_per_round = 60;
constexpr int pipeline_length = 50;

// What two servers cannot be compared on: chance, the clock, and commands that could block.
void send_unrepeatable(RawClient& client) {
  for (const char* line :
       {"DEL r:set r:list r:zset r:stream",
        "SADD r:set a b c d e f g",
        "SPOP r:set",
        "SPOP r:set 2",
        "RPUSH r:list 1 2 3 4 5 6 7",
        "BLPOP r:list 1",
        "BRPOP r:list 1",
        "BLMOVE r:list r:moved LEFT RIGHT 1",
        "BRPOPLPUSH r:list r:moved 1",
        "BLMPOP 1 1 r:list LEFT",
        "ZADD r:zset 1 a 2 b 3 c 4 d 5 e",
        "BZPOPMIN r:zset 1",
        "BZPOPMAX r:zset 1",
        "BZMPOP 1 1 r:zset MIN",
        "XADD r:stream * a 1",
        "XADD r:stream MAXLEN ~ 1 * a 2",
        "XGROUP CREATE r:stream g 0",
        "XREADGROUP GROUP g ann BLOCK 1 STREAMS r:stream >",
        "XAUTOCLAIM r:stream g bob 0 0 COUNT 1",
        "MSET r:gone:1 a r:gone:2 b",
        "RM 0 MATCH r:gone:* COUNT 100000",
        "INCRBYFLOAT r:float 0.1",
        "PFADD r:visitors a b c",
        "PFMERGE r:all r:visitors",
        "EVAL \"return redis.call('SET', 'r:time', redis.call('TIME')[2])\" 0",
        R"lua(FUNCTION LOAD REPLACE "#!lua name=gone\nredis.register_function('f', function() end)")lua",
        "FUNCTION FLUSH",
        R"lua(FUNCTION LOAD "#!lua name=gone\nredis.register_function('f', function() end)")lua",
        R"lua(FUNCTION LOAD "#!lua name=kept\nredis.register_function('g', function() end)")lua"}) {
    EXPECT_FALSE(client.run(line).is_error()) << line;
  }
  EXPECT_EQ(client.call({"FUNCTION", "RESTORE", client.run("FUNCTION DUMP").text(), "REPLACE"}), "OK");
  EXPECT_EQ(client.run("FUNCTION DELETE gone"), "OK");
  for (const char* command : {"RESTORE", "RESTORE-ASKING"})
    client.call({command, "r:copy", "900000", client.run("DUMP r:zset").text(), "REPLACE"});
}

void expect_replica_to_hold(const ServerProcess& replica, RawClient& primary, const Contents& expected) {
  SCOPED_TRACE("in the replica " + replica.log());
  RawClient client = replica.connect();
  ASSERT_TRUE(catches_up(client, primary));
  ASSERT_EQ(difference(contents(client, databases), expected), "");
  ASSERT_EQ(client.info("unexpected_error_replies"), "0");
}

// Redis's own counts go wrong, so those kept through every command are compared with those of a fresh load.
void expect_true_key_sizes(RawClient& client) {
  const Reply kept = client.run("INFO keysizes");
  ASSERT_EQ(client.run("DEBUG RELOAD"), "OK");
  EXPECT_EQ(kept, client.run("INFO keysizes"));
}

std::set<std::string> write_commands(RawClient& client) {
  const std::vector<std::string> names = client.run("COMMAND LIST FILTERBY ACLCAT write").strings();
  return {names.begin(), names.end()};
}

}  // namespace

void run_replay_trial(const std::vector<Family>& families) {
  const std::string redis = redis_binary();
  if (redis.empty()) return;
  std::string config = "appendonly yes\nappendfsync no\nenable-debug-command yes\n";
  for (const Family& family : families) config += family.settings + '\n';
  ServerProcess subject({.config = config});
  ServerProcess reference({.binary = redis, .config = config, .start = false});
  const std::string following = config + prompt_replication + replicaof(subject.port());
  const ServerProcess own_replica({.config = following});
  const ServerProcess redis_replica({.binary = redis, .config = following});
  Generator generator(families, 1);
  std::string statistics;

  for (int round = 0; round < rounds; ++round) {
    RawClient client = subject.connect();
    // Each round starts with a full copy, and its commands then come by the stream.
    for (const ServerProcess* replica : {&own_replica, &redis_replica}) {
      RawClient role = replica->connect();
      ASSERT_TRUE(catches_up(role, client)) << replica->log();
    }
    if (round == 0) client.run("FLUSHALL");
    for (int pipeline = 0; pipeline < pipelines_per_round; ++pipeline) {
      if (round == 2 && pipeline == pipelines_per_round / 2) subject.connect().run("BGREWRITEAOF");
      for (int index = 0; index < pipeline_length; ++index) client.send_words(generator.next().words);
      for (int index = 0; index < pipeline_length; ++index) client.read();
    }
    client = subject.connect();
    send_unrepeatable(client);
    ASSERT_TRUE(eventually([&] { return client.info("aof_rewrite_in_progress") == "0"; }));
    statistics += client.run("INFO commandstats").text();
    const Contents expected = contents(client, databases);
    for (const ServerProcess* replica : {&own_replica, &redis_replica})
      ASSERT_NO_FATAL_FAILURE(expect_replica_to_hold(*replica, client, expected));
    expect_true_key_sizes(client);

    subject.restart(SIGKILL);
    ASSERT_EQ(difference(contents(subject.connect(), databases), expected), "")
        << "in Aerie, round " << round;
    ASSERT_FALSE(subject.logged("fails with")) << subject.log();
    std::filesystem::remove_all(reference.path("appendonlydir"));
    std::filesystem::copy(subject.path("appendonlydir"), reference.path("appendonlydir"));
    reference.start();
    ASSERT_EQ(difference(contents(reference.connect(), databases), expected), "")
        << "in Redis, round " << round;
    reference.stop();
  }

  RawClient client = subject.connect();
  for (const std::string& name : write_commands(client)) {
    // These need a second server, or Valkey, and are propagated as DEL.
    if (name == "migrate" || name == "delifeq") continue;
    // The reference server is built without the modules that have these.
    if (name.find('.') != std::string::npos) continue;
    // These are for a cluster's nodes, whose tests send them.
    if (name == "trimslots" || name == "restore-asking") continue;
    EXPECT_NE(statistics.find("cmdstat_" + name + ":"), std::string::npos) << name << " was never sent";
  }
}

}  // namespace aerie::test::differential
