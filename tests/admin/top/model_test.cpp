#include <gtest/gtest.h>

#include <numeric>

#include "admin/top/summary.h"
#include "tests/admin/top/fake_cluster.h"

namespace aerie::admin::top {
namespace {

using namespace std::chrono_literals;

struct TopModel : testing::Test, FakeCluster {
  std::string addresses() const {
    std::string all;
    for (const Node& node : model.nodes()) all += node.address.text() + ' ';
    return all;
  }
};

TEST_F(TopModel, NodesComeAndGoWithTheClustersList) {
  hear_all({1, 2});
  EXPECT_EQ(addresses(), "seed:1 node:2 ");
  hear_all({1, 2, 3});
  EXPECT_EQ(addresses(), "seed:1 node:2 node:3 ");
  model.move_selection(-1);
  EXPECT_EQ(model.selected(), model.find(address_of(3)));
  hear_all({1, 2});
  EXPECT_EQ(addresses(), "seed:1 node:2 ");
  EXPECT_EQ(model.selected(), nullptr);
}

TEST_F(TopModel, TheClusterIsFollowedWhenTheSeedIsDownOrLeaves) {
  hear_all({1, 2, 3});
  hear(1, {Failure{"refused"}});
  hear(2, {sample_of(2, {1, 2, 3, 4})});
  EXPECT_EQ(addresses(), "seed:1 node:2 node:3 node:4 ");
  hear(1, {sample_of(1, {1})});
  hear_all({2, 3, 4});
  EXPECT_EQ(addresses(), "node:2 node:3 node:4 ");
}

TEST_F(TopModel, NoMoreThanTheMostNodesAreWatched) {
  std::vector<int> members(Model::max_nodes + 1);
  std::iota(members.begin(), members.end(), 1);
  hear(1, {sample_of(1, members)});
  EXPECT_EQ(model.nodes().size(), Model::max_nodes);
  EXPECT_EQ(model.missing_nodes_note(), "Only 256 of 257 nodes are watched.");
}

TEST_F(TopModel, TheTotalHasTheWorkOfAllAndTheDataOfPrimaries) {
  hear_all({1, 2, 3});
  for (const int node : {1, 2, 3})
    hear(node,
         {.survey = KeySurvey{{.rows = {{.name = "k", .bytes = 1.0 * node}}}, {.rows = {{"p:*", 5, 50}}}}});
  const Summary total = summarize(model);
  EXPECT_EQ(total.rates.value().requests, 300);
  EXPECT_EQ(total.commands.rows.at(0).calls, 300);
  EXPECT_EQ(total.status.value().keys, 20);
  EXPECT_EQ(total.prefixes.rows.at(0).bytes, 100);
  ASSERT_EQ(total.big_keys.rows.size(), 2U);
  EXPECT_EQ(total.big_keys.rows[0].node, "node:3");

  model.move_selection(2);
  const Summary replica = summarize(model);
  EXPECT_EQ(replica.rates.value().requests, 100);
  EXPECT_EQ(replica.status.value().keys, 10);
  EXPECT_EQ(replica.big_keys.rows.at(0).bytes, 2);
}

TEST_F(TopModel, ANoteOfOneNodeNamesIt) {
  hear_all({1, 2});
  Sample sample = sample_of(2, {1, 2});
  sample.hot_keys.note = "Denied.";
  hear(2, {sample});
  EXPECT_EQ(summarize(model).hot_keys.note, "Denied. (node:2)");
}

TEST_F(TopModel, ASilentNodeLeavesTheTotalAndAGapUntilItAnswers) {
  hear_all({1, 3});
  now += 3s;
  hear(1, {sample_of(1, {1, 3})});
  model.add_point();
  const Node& silent = *model.find(address_of(3));
  EXPECT_EQ(silent.trouble, "no answer");
  EXPECT_FALSE(silent.history.back().requests);
  EXPECT_EQ(model.history().back().requests, 100);
  hear_all({1, 3});
  model.add_point();
  EXPECT_EQ(model.history().back().requests, 200);
}

TEST_F(TopModel, AStallBetweenTwoPointsIsKept) {
  Sample stalled = sample_of(1, {});
  stalled.round_trip = 2s;
  hear(1, {stalled});
  hear(1, {sample_of(1, {})});
  model.add_point();
  EXPECT_EQ(model.history().back().round_trip, 2);
  for (std::size_t i = 0; i < Model::max_points; ++i) model.add_point();
  EXPECT_EQ(model.history().size(), Model::max_points);
  EXPECT_EQ(model.history().front().round_trip, 0.001);
}

}  // namespace
}  // namespace aerie::admin::top
