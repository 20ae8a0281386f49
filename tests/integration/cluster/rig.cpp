#include "tests/integration/cluster/rig.h"

namespace aerie::test {

void ClusterNode::replicate(ClusterNode& primary) {
  ASSERT_EQ(run("CLUSTER REPLICATE " + primary.id), "OK");
  ASSERT_TRUE(link_comes_up(client));
  ASSERT_TRUE(primary.says("CLUSTER REPLICAS " + primary.id, id));
}

void announce_localhost(const std::vector<ClusterNode*>& nodes) {
  for (ClusterNode* node : nodes) node->run("CONFIG SET cluster-announce-hostname localhost");
  for (ClusterNode* node : nodes) {
    for (const ClusterNode* other : nodes)
      ASSERT_TRUE(node->says("CLUSTER NODES", "@" + std::to_string(other->bus.local_port()) + ",localhost"));
  }
}

void form_cluster(const std::vector<ClusterNode*>& nodes, std::size_t shards) {
  constexpr std::size_t slots = 16384;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    RawClient& client = nodes[index]->client;
    client.call({"CLUSTER", "SET-CONFIG-EPOCH", std::to_string(index + 1)});
    if (index < shards)
      client.call({"CLUSTER", "ADDSLOTSRANGE", std::to_string(index * slots / shards),
                   std::to_string((index + 1) * slots / shards - 1)});
    for (std::size_t earlier = 0; earlier < index; ++earlier) nodes[index]->meet(*nodes[earlier]);
  }
  for (ClusterNode* node : nodes) {
    for (const ClusterNode* other : nodes) ASSERT_TRUE(node->says("CLUSTER NODES", other->id));
    ASSERT_TRUE(node->says("CLUSTER INFO", "cluster_state:ok"));
  }
}

}  // namespace aerie::test
