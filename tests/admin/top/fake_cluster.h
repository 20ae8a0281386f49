#pragma once

#include "admin/top/model.h"

namespace aerie::admin::top {

// A Model that is told of nodes 1, 2, and so on, of which the even ones are replicas. The seed is node 1,
// under another address than the cluster's.
struct FakeCluster {
  static Address address_of(int node) { return {node == 1 ? "seed" : "node", node}; }

  static Sample sample_of(int node, const std::vector<int>& members) {
    Sample sample{
        .round_trip = std::chrono::milliseconds(node),
        .status =
            Status{
                .server = "Aerie 1", .is_replica = node % 2 == 0, .memory = 1024, .keys = 10, .clients = 1},
        .rates = Rates{.requests = 100, .command_calls = 100, .command_cpu = 0.001, .hits = 3, .misses = 1},
        .commands = {.rows = {{"get", 100, 0.001}}},
        .cluster = {.my_id = std::to_string(node)}};
    for (const int member : members)
      sample.cluster.members.rows.push_back({std::to_string(member), {"node", member}, member % 2 == 0});
    return sample;
  }

  void hear(int node, News news) {
    model.receive(address_of(node), std::move(news), now);
    model.update_nodes(now);
  }
  void hear_all(const std::vector<int>& members) {
    for (const int node : members) hear(node, {sample_of(node, members)});
  }

  TimePoint now{std::chrono::hours(1)};
  Model model{address_of(1), std::chrono::seconds(1), now};
};

}  // namespace aerie::admin::top
