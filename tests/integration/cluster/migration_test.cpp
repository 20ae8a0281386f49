#include "tests/integration/cluster/rig.h"

namespace aerie::test {
namespace {

using SlotMigration = WithRedis;

// Small and big values of every type, in the slot 3300.
void fill(ClusterNode& node) {
  const std::string script = R"(
    for i = ARGV[1] + 1, ARGV[1] + 100 do
      local item = string.rep('x', 100) .. i
      for _, name in ipairs(i <= 3 and {'big', 'small'} or {'big'}) do
        redis.call('RPUSH', '{b}list' .. name, item)
        redis.call('SADD', '{b}set' .. name, item)
        redis.call('ZADD', '{b}zset' .. name, i / 4, item)
        redis.call('HSET', '{b}hash' .. name, i, item)
        redis.call('XADD', '{b}stream' .. name, i, 'field', item)
        redis.call('APPEND', '{b}string' .. name, item)
      end
    end)";
  // In parts, or on a slow machine the other nodes would take this one for dead.
  for (int first = 0; first < 2000; first += 100)
    node.client.call({"EVAL", script, "0", std::to_string(first)});
  for (const char* line :
       {"EXPIRE {b}listbig 1000", "EXPIRE {b}stringsmall 1000", "HEXPIRE {b}hashbig 1000 FIELDS 1 7",
        "HEXPIRE {b}hashsmall 1000 FIELDS 1 2", "XGROUP CREATE {b}streambig workers 0",
        "XREADGROUP GROUP workers one COUNT 30 STREAMS {b}streambig >",
        "XNACK {b}streambig workers FAIL IDS 2 9 4", "XADD {b}streambig IDMP producer first * field value"})
    ASSERT_FALSE(node.run(line).is_error()) << line;
}

std::vector<Reply> values_on(ClusterNode& node) {
  std::vector<Reply> values;
  for (const std::string size : {"big", "small"}) {
    values.insert(values.end(),
                  {node.run("LRANGE {b}list" + size + " 0 -1"), node.run("SMEMBERS {b}set" + size).sorted(),
                   node.run("ZRANGE {b}zset" + size + " 0 -1 WITHSCORES"),
                   node.run("HGETALL {b}hash" + size).sorted_pairs(),
                   node.run("HPEXPIRETIME {b}hash" + size + " FIELDS 2 2 7"),
                   node.run("XRANGE {b}stream" + size + " - +"), node.run("GET {b}string" + size),
                   node.run("PEXPIRETIME {b}list" + size), node.run("PEXPIRETIME {b}string" + size)});
  }
  values.insert(values.end(),
                {node.run("XINFO GROUPS {b}streambig"), node.run("XPENDING {b}streambig workers")});
  return values;
}

// Writes until the slot has moved, and gives the number of writes.
std::int64_t import_under_writes(ClusterNode& source, ClusterNode& destination) {
  std::int64_t count = 0;
  EXPECT_FALSE(destination.run("CLUSTER MIGRATION IMPORT 3300 3400").is_error());
  EXPECT_TRUE(eventually([&] {
    const Reply reply = source.run("INCR {b}count");
    count += reply.is_integer();
    return reply.is_error("MOVED");
  }));
  return count;
}

bool reaches(ClusterNode& node, const char* state) {
  return eventually([&] {
    const Reply tasks = node.run("CLUSTER MIGRATION STATUS ALL");
    return tasks.size() > 0 && tasks[0].field("state") == state;
  });
}

void move_atomically(const std::string& from, const std::string& to) {
  ClusterNode source(from);
  ClusterNode destination(to);
  ClusterNode sources_replica(to);
  ClusterNode destinations_replica(from);
  form_cluster({&source, &destination, &sources_replica, &destinations_replica}, 2);
  sources_replica.replicate(source);
  destinations_replica.replicate(destination);
  fill(source);
  source.run("SET c stays");
  const std::vector<Reply> values = values_on(source);

  const std::int64_t writes = import_under_writes(source, destination);
  EXPECT_EQ(destination.run("INCR {b}count"), writes + 1);
  EXPECT_TRUE(values_on(destination) == values);
  ASSERT_TRUE(catches_up(destinations_replica.client, destination.client));
  destinations_replica.run("READONLY");
  ASSERT_TRUE(eventually([&] { return destinations_replica.run("EXISTS {b}count") == 1; }));
  EXPECT_TRUE(values_on(destinations_replica) == values);
  for (ClusterNode* node : {&source, &sources_replica})
    EXPECT_TRUE(node->says("INFO keyspace", "keys=1,expires=0"));
  for (ClusterNode* node : {&sources_replica, &destinations_replica})
    EXPECT_EQ(node->info("unexpected_error_replies"), "0");
}

TEST_F(SlotMigration, EveryTypeMovesFromAerieToRedis) { move_atomically(aerie_binary(), redis); }
TEST_F(SlotMigration, EveryTypeMovesFromRedisToAerie) { move_atomically(redis, aerie_binary()); }

TEST_F(SlotMigration, BetweenAeriesAStreamLosesNothing) {
  ClusterNode source;
  ClusterNode destination;
  form_cluster({&source, &destination}, 2);
  fill(source);
  source.run("XDEL {b}streambig 4 20 21");
  source.run("XTRIM {b}streambig MINID 3");
  const auto all_of_stream = [](ClusterNode& node) {
    std::vector<Reply> fields = node.run("XINFO STREAM {b}streambig FULL COUNT 0").elements();
    // The sizes of its tree.
    fields.erase(fields.begin() + 2, fields.begin() + 6);
    return Reply(fields);
  };
  const Reply before = all_of_stream(source);
  import_under_writes(source, destination);
  EXPECT_TRUE(all_of_stream(destination) == before);
}

TEST_F(SlotMigration, ACancelledImportLeavesNothingAndAFailedOneIsTriedAgain) {
  ClusterNode source(aerie_binary(), "rdb-key-save-delay 60000000");
  ClusterNode destination;
  form_cluster({&source, &destination}, 2);
  fill(source);
  const std::vector<Reply> values = values_on(source);
  destination.run("CLUSTER MIGRATION IMPORT 3300 3300");
  ASSERT_TRUE(reaches(source, "send-bulk-and-stream"));
  EXPECT_EQ(destination.run("CLUSTER MIGRATION CANCEL ALL"), 1);
  EXPECT_TRUE(reaches(source, "failed"));
  EXPECT_EQ(destination.run("CLUSTER COUNTKEYSINSLOT 3300"), 0);

  destination.run("CLUSTER MIGRATION IMPORT 3300 3300");
  ASSERT_TRUE(reaches(source, "send-bulk-and-stream"));
  EXPECT_EQ(source.run("CLUSTER MIGRATION CANCEL ALL"), 1);
  source.run("CONFIG SET rdb-key-save-delay 0");
  ASSERT_TRUE(reaches(destination, "completed"));
  EXPECT_GT(destination.run("CLUSTER MIGRATION STATUS ALL")[0].field("retries").integer(), 0);
  EXPECT_TRUE(values_on(destination) == values);
}

// Plays a destination that is told of the stream's end, and never takes over.
TEST_F(SlotMigration, TheSourceHoldsWritesUntilItsTimeoutThoughItIsToldToCancel) {
  ClusterNode source(
      aerie_binary(),
      "cluster-slot-migration-write-pause-timeout 600000\ncluster-announce-hostname localhost");
  form_cluster({&source}, 1);
  const Acceptor bus;
  source.client.call({"CLUSTER", "MEET", "127.0.0.1", "1", std::to_string(bus.port())});
  RawClient link(bus.accept());
  constexpr std::size_t header_size = 2256;
  std::string answer = link.read_bytes(header_size);
  // Its own MEET, as a PONG from a node that has no slots. The next message then ends in the secret.
  const std::string peer_id(40, 'f');
  answer[13] = 1;
  answer.replace(40, 40 + 2048, peer_id + std::string(2048, '\0'));
  link.send_raw(answer);
  const std::string secret = link.read_bytes(header_size + 120).substr(header_size + 80);

  RawClient stream = source.server.connect();
  RawClient snapshot = source.server.connect();
  for (RawClient* client : {&stream, &snapshot})
    ASSERT_EQ(client->call({"AUTH", "internal connection", secret}), "OK");
  stream.run("CLUSTER SYNCSLOTS CONF NODE-ID " + peer_id);
  ASSERT_EQ(stream.run("CLUSTER SYNCSLOTS SYNC " + peer_id + " 3300 3300"), "RDBCHANNELSYNCSLOTS");
  ASSERT_EQ(snapshot.run("CLUSTER SYNCSLOTS RDBCHANNEL " + peer_id), "SLOTSSNAPSHOT");
  stream.send("CLUSTER SYNCSLOTS ACK wait-stream-eof 0");
  EXPECT_EQ(stream.read(), array("CLUSTER", "SYNCSLOTS", "STREAM-EOF"));

  RawClient writer = source.server.connect();
  writer.send("SET b 1");
  EXPECT_EQ(source.run("CLUSTER MIGRATION CANCEL ALL"), 0);
  EXPECT_TRUE(writer.silent_for(std::chrono::milliseconds(100)));
  source.run("CONFIG SET cluster-slot-migration-write-pause-timeout 1");
  EXPECT_EQ(writer.read(), "OK");
  EXPECT_EQ(stream.read_until_closed(), "");
}

TEST_F(SlotMigration, MigrateMovesASlotKeyByKeyToRedisAndBack) {
  ClusterNode one;
  ClusterNode other(redis);
  form_cluster({&one, &other}, 2);
  fill(one);
  const Reply big_list = one.run("LRANGE {b}listbig 0 -1");
  for (const auto& [from, to] : {std::pair(&one, &other), std::pair(&other, &one)}) {
    ASSERT_EQ(to->run("CLUSTER SETSLOT 3300 IMPORTING " + from->id), "OK");
    ASSERT_EQ(from->run("CLUSTER SETSLOT 3300 MIGRATING " + to->id), "OK");
    for (const std::string& key : from->run("CLUSTER GETKEYSINSLOT 3300 100").strings())
      ASSERT_EQ(
          from->client.call({"MIGRATE", "127.0.0.1", std::to_string(to->server.port()), key, "0", "30000"}),
          "OK");
    EXPECT_TRUE(from->run("GET b").is_error("ASK 3300"));
    for (ClusterNode* node : {to, from}) ASSERT_EQ(node->run("CLUSTER SETSLOT 3300 NODE " + to->id), "OK");
    EXPECT_EQ(to->run("DBSIZE"), 12);
    EXPECT_TRUE(to->run("LRANGE {b}listbig 0 -1") == big_list);
    const std::string info = to->run("CLUSTER INFO").text();
    const std::size_t start = info.find("cluster_current_epoch");
    ASSERT_TRUE(from->says("CLUSTER INFO", info.substr(start, info.find('\r', start) - start)));
  }
}

}  // namespace
}  // namespace aerie::test
