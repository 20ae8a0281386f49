#include "tests/server/cluster/simulation.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "server/cluster/gossip/nodes_text.h"
#include "tests/server/process/captured_log.h"
#include "tests/support/sanitized.h"

namespace aerie::test {
namespace {

using namespace std::chrono_literals;
using cluster::Failover;

class ClusterSimulation : public testing::Test {
 protected:
  void form(const SimulatedCluster::Plan& plan) {
    world.emplace(plan);
    ASSERT_TRUE(converges()) << views();
  }
  bool converges() {
    return world->run_until([&] { return world->has_converged(); }, 120s).has_value();
  }
  const cluster::Node& myself(std::size_t index) { return world->topology(index).myself(); }

  std::string views() {
    std::string text;
    for (std::size_t index = 0; index < world->size(); ++index) {
      if (world->is_up(index)) text += file_text_of(world->topology(index), cluster::FirstPort::plain);
    }
    return text;
  }

  void disturb(aerie::Random& random) {
    const std::size_t index = random.below(world->size());
    switch (random.below(6)) {
      case 0: return world->crash(index);
      case 1: return world->put_on_side(index, 1);
      case 2:
        for (std::size_t one = 0; one < world->size(); ++one)
          world->put_on_side(one, static_cast<int>(random.below(2)));
        return;
      case 3:
        if (world->is_up(index) && myself(index).primary)
          world->member(index).failover.start_manually(random.below(2) == 0 ? Failover::Kind::orderly
                                                                            : Failover::Kind::forced);
        return;
      default: return heal();
    }
  }

  void heal() {
    for (std::size_t index = 0; index < world->size(); ++index) {
      world->put_on_side(index, 0);
      world->restart(index);
    }
  }

  CapturedLog log;
  std::optional<SimulatedCluster> world;
};

TEST_F(ClusterSimulation, VotesAreSafeAndAllAgreeAfterHealing) {
  const char* chosen = std::getenv("AERIE_SEEDS");
  const std::uint64_t seeds = chosen ? std::stoull(chosen) : sanitized ? 2 : 6;
  log::set_level(log::Level::nothing);
  std::size_t elections = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    SCOPED_TRACE(seed);
    form({.seed = seed, .shards = 3 + seed % 2, .replicas_per_shard = 2});
    world->faults = {.lost_percent = 5,
                     .repeated_percent = 5,
                     .late_percent = 10,
                     .longest_delay = 3s,
                     .crash_percent = 3};
    aerie::Random random(seed);
    for (int round = 0; round < 20; ++round) {
      disturb(random);
      world->run_for(SimulatedCluster::Duration(random.below(6000)));
    }
    world->faults = {};
    heal();
    world->run_for(3s);
    ASSERT_TRUE(converges()) << views();
    ASSERT_EQ(world->violations, std::vector<std::string>());
    elections += world->elections_won;
  }
  EXPECT_GT(elections, seeds);
}

TEST_F(ClusterSimulation, AReplicaReplacesItsPrimaryWithinTheTimeoutAndTheElectionDelay) {
  form({.node_timeout = 3s});
  world->crash(0);
  const auto took = world->run_until([&] { return myself(3).is_voter() && world->has_converged(); }, 60s);
  EXPECT_GT(took, 3500ms);
  EXPECT_LE(took, 4500ms);

  world->restart(0);
  ASSERT_TRUE(converges());
  EXPECT_EQ(myself(0).head().id, myself(3).id);
  EXPECT_EQ(myself(0).shard, myself(3).shard);
}

TEST_F(ClusterSimulation, AMinorityStopsServingAndElectsNobody) {
  form({});
  for (const std::size_t index : {0U, 4U}) world->put_on_side(index, 1);
  world->run_for(30s);
  EXPECT_FALSE(world->member(0).is_cluster_up());
  EXPECT_TRUE(myself(4).is_replica());
  EXPECT_TRUE(myself(3).is_voter());
  EXPECT_TRUE(world->member(3).is_cluster_up());
}

TEST_F(ClusterSimulation, ASpareReplicaMovesToAPrimaryThatHasLostItsOwn) {
  form({.replicas_per_shard = 2});
  for (const std::size_t index : {3U, 6U}) world->crash(index);
  world->run_for(30s);
  EXPECT_EQ(
      std::ranges::count_if(myself(0).replicas, [](const cluster::Node* one) { return !one->is_failing(); }),
      1);
}

TEST_F(ClusterSimulation, AForgottenNodeGoesEverywhereAndStaysAway) {
  form({});
  const cluster::NodeId id = myself(5).id;
  world->member(5).reset(false);
  world->member(0).peers.forget(*world->topology(0).find(id));
  world->run_for(90s);
  for (std::size_t index = 0; index < 5; ++index) EXPECT_EQ(world->topology(index).find(id), nullptr);
  EXPECT_EQ(world->topology(5).nodes().size(), 1U);
}

TEST_F(ClusterSimulation, ANodeThatIsForgottenAsSoonAsItIsKnownStaysAway) {
  world.emplace(SimulatedCluster::Plan{.shards = 2, .replicas_per_shard = 0});
  while (!world->topology(0).find(myself(1).id)) world->run_for(1ms);
  world->member(0).peers.forget(*world->topology(0).find(myself(1).id));
  world->run_for(10s);
  EXPECT_EQ(world->topology(0).nodes().size(), 1U);
}

}  // namespace
}  // namespace aerie::test
