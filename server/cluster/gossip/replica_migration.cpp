#include "server/cluster/gossip/replica_migration.h"

#include <algorithm>
#include <chrono>

namespace aerie::cluster {
namespace {

// A failover leaves a primary without replicas for a moment, until they have heard of it.
constexpr std::chrono::seconds patience{5};

bool is_working(const Node* replica) { return !replica->is_failing(); }

bool is_first_spare(const Environment& env) {
  const Node& myself = env.myself();
  const auto supply = std::ranges::count_if(myself.primary->replicas, is_working);
  if (supply <= std::max(env.settings.cluster_migration_barrier, 1)) return false;
  return std::ranges::none_of(env.topology.nodes(), [&](const Node* node) {
    const auto other_supply =
        node->is(NodeFlag::failed) ? 0 : std::ranges::count_if(node->replicas, is_working);
    const auto goes_first = [&](const Node* replica) {
      return is_working(replica) && replica->id < myself.id;
    };
    return other_supply > supply ||
           (other_supply == supply && std::ranges::any_of(node->replicas, goes_first));
  });
}

}  // namespace

Node* primary_in_need(const Environment& environment) {
  const Time now = environment.now();
  Node* orphan = nullptr;
  for (Node* node : environment.topology.nodes()) {
    const bool is_orphan =
        node->is_voter() && node->is(NodeFlag::migrate_to) && !node->is(NodeFlag::failed) &&
        std::ranges::all_of(node->replicas, [](const Node* one) { return one->is(NodeFlag::failed); });
    node->orphaned_at = is_orphan ? std::optional(node->orphaned_at.value_or(now)) : std::nullopt;
    if (is_orphan && now - node->orphaned_at.value_or(now) > patience) orphan = node;
  }
  return orphan && is_first_spare(environment) ? orphan : nullptr;
}

}  // namespace aerie::cluster
