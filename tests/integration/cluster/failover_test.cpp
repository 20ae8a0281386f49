#include <csignal>

#include "tests/integration/cluster/rig.h"

namespace aerie::test {
namespace {

using ClusterFailover = WithRedis;

// With three primaries and one of them dead, it takes the votes of both kinds of server.
void fail_over(const std::string& redis, const std::string& primary_binary,
               const std::string& replica_binary) {
  ClusterNode primary(primary_binary);
  ClusterNode aerie_voter;
  ClusterNode redis_voter(redis);
  ClusterNode replica(replica_binary);
  form_cluster({&primary, &aerie_voter, &redis_voter, &replica}, 3);
  replica.replicate(primary);
  primary.run("SET b kept");
  ASSERT_EQ(primary.run("WAIT 1 30000"), 1);
  for (ClusterNode* voter : {&aerie_voter, &redis_voter})
    ASSERT_TRUE(voter->says("CLUSTER REPLICAS " + primary.id, replica.id));

  primary.server.stop(SIGKILL);
  ASSERT_TRUE(replica.says("GET b", "kept"));
  const std::string moved = "MOVED 3300 127.0.0.1:" + std::to_string(replica.server.port());
  for (ClusterNode* voter : {&aerie_voter, &redis_voter}) EXPECT_TRUE(voter->says("GET b", moved));

  primary.server.start();
  primary.client = primary.server.connect();
  ASSERT_TRUE(primary.shows("role", "slave"));
  ASSERT_TRUE(catches_up(primary.client, replica.client));
  primary.run("READONLY");
  EXPECT_TRUE(primary.says("GET b", "kept"));
}

TEST_F(ClusterFailover, AerieReplacesADeadRedis) { fail_over(redis, redis, aerie_binary()); }
TEST_F(ClusterFailover, RedisReplacesADeadAerie) { fail_over(redis, aerie_binary(), redis); }

TEST_F(ClusterFailover, AManualOneLosesNoWriteInEitherDirection) {
  ClusterNode first(redis);
  ClusterNode second;
  form_cluster({&first, &second}, 1);
  second.replicate(first);
  std::int64_t count = 0;
  for (const auto& [from, to] : {std::pair(&first, &second), std::pair(&second, &first)}) {
    ASSERT_TRUE(link_comes_up(to->client));
    ASSERT_EQ(to->run("CLUSTER FAILOVER"), "OK");
    ASSERT_TRUE(eventually([&, primary = from] {
      const Reply reply = primary->run("INCR b");
      count += reply.is_integer();
      return reply.is_error("MOVED");
    }));
    EXPECT_EQ(to->run("INCR b"), ++count);
  }
  EXPECT_EQ(second.info("sync_full"), "0");
}

TEST_F(ClusterFailover, ATakeoverNeedsNoVotes) {
  ClusterNode primary(redis);
  ClusterNode replica;
  form_cluster({&primary, &replica}, 1);
  replica.replicate(primary);
  primary.server.stop(SIGKILL);
  EXPECT_EQ(replica.run("CLUSTER FAILOVER TAKEOVER"), "OK");
  EXPECT_TRUE(replica.says("SET b 1", "OK"));
}

TEST_F(ClusterFailover, AerieStartsFromARedisNodesFiles) {
  ClusterNode swapped(redis, "appendonly yes");
  ClusterNode other(redis);
  form_cluster({&swapped, &other}, 2);
  swapped.run("SET b kept");
  for (const std::string& binary : {aerie_binary(), redis}) {
    swapped.server.options().binary = binary;
    swapped.restart();
    EXPECT_EQ(swapped.run("CLUSTER MYID"), swapped.id);
    EXPECT_TRUE(swapped.says("GET b", "kept"));
    EXPECT_TRUE(swapped.run("GET a").is_error("MOVED 15495"));
  }
}

}  // namespace
}  // namespace aerie::test
