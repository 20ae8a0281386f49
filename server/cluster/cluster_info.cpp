#include "server/cluster/cluster_info.h"

#include <fmt/core.h>

#include <array>
#include <numeric>

#include "server/cluster/cluster.h"

namespace aerie::cluster {
namespace {

void add_message_counts(InfoFields& fields, const Messenger::Counts& counts, std::string_view direction) {
  constexpr std::array<std::string_view, message_type_count> names{
      "ping",     "pong",   "meet",    "fail",   "publish",     "auth-req",
      "auth-ack", "update", "mfstart", "module", "publishshard"};
  for (std::size_t type = 0; type < counts.size(); ++type) {
    if (counts[type] > 0)
      fields.set(fmt::format("cluster_stats_messages_{}_{}", names[type], direction), counts[type]);
  }
  fields.set(fmt::format("cluster_stats_messages_{}", direction),
             std::accumulate(counts.begin(), counts.end(), std::uint64_t{0}));
}

}  // namespace

InfoFields cluster_info(const Cluster& cluster) {
  const Topology& topology = cluster.topology;
  std::size_t assigned = 0;
  std::size_t suspected = 0;
  std::size_t failed = 0;
  for (const Node* node : topology.nodes()) {
    assigned += node->slot_count;
    if (node->is_failing()) (node->is(NodeFlag::failed) ? failed : suspected) += node->slot_count;
  }
  InfoFields fields;
  fields.set("cluster_state", cluster.member.is_cluster_up() ? "ok" : "fail");
  fields.set("cluster_slots_assigned", assigned);
  fields.set("cluster_slots_ok", assigned - suspected - failed);
  fields.set("cluster_slots_pfail", suspected);
  fields.set("cluster_slots_fail", failed);
  fields.set("cluster_known_nodes", topology.nodes().size());
  fields.set("cluster_size", topology.voter_count());
  fields.set("cluster_current_epoch", topology.current_epoch);
  fields.set("cluster_my_epoch", topology.myself().head().config_epoch);
  add_message_counts(fields, cluster.member.messenger.sent, "sent");
  add_message_counts(fields, cluster.member.received, "received");
  fields.set("total_cluster_links_buffer_limit_exceeded", cluster.bus.links_over_limit);
  fields.set("cluster_slot_migration_active_tasks", cluster.migrations.current() != nullptr);
  // Redis sometimes trims a slot key by key, and Aerie never does.
  for (const std::string_view name :
       {"active_trim_running", "active_trim_current_job_keys", "active_trim_current_job_trimmed",
        "stats_active_trim_started", "stats_active_trim_completed", "stats_active_trim_cancelled"})
    fields.set(fmt::format("cluster_slot_migration_{}", name), 0);
  return fields;
}

}  // namespace aerie::cluster
