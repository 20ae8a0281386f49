#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/integration/replication/rig.h"

namespace aerie::test {

// The bus's port must be known before the server starts.
struct BusPort {
  Socket bus = Socket::reserve_port();
};

struct ClusterNode : BusPort, Node {
  explicit ClusterNode(const std::string& binary = aerie_binary(), const std::string& config = "")
      : Node("cluster-enabled yes\ncluster-node-timeout 2000\ncluster-port " +
                 std::to_string(bus.local_port()) + "\n" + config,
             binary) {}

  Reply meet(const ClusterNode& other) {
    return client.call({"CLUSTER", "MEET", "127.0.0.1", std::to_string(other.server.port()),
                        std::to_string(other.bus.local_port())});
  }
  // Whether a reply comes to have this text.
  bool says(std::string_view command, std::string_view text) {
    return eventually([&] { return run(command).to_string().find(text) != std::string::npos; });
  }
  // Fails the test unless the link comes up.
  void replicate(ClusterNode& primary);

  const std::string id = run("CLUSTER MYID").text();
};

// Gives the first `shards` nodes equal shares of the slots, and waits until all know each other. The tags
// {b}, {c} and {a} are of the first, second and last of three shards.
void form_cluster(const std::vector<ClusterNode*>& nodes, std::size_t shards);

// As their host name, and waits until all have heard.
void announce_localhost(const std::vector<ClusterNode*>& nodes);

// Runs a test that needs the real Redis, or skips it.
class WithRedis : public testing::Test {
 protected:
  void SetUp() override { redis = redis_binary(); }

  std::string redis;
};

}  // namespace aerie::test
