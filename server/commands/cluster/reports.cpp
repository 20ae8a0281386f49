// The subcommands that describe the cluster.
#include <algorithm>
#include <map>
#include <vector>

#include "server/cluster/cluster_info.h"
#include "server/cluster/gossip/nodes_text.h"
#include "server/commands/cluster/common.h"

namespace aerie::cluster {
namespace {

void info(Call& call, Cluster& cluster) {
  std::string text;
  cluster_info(cluster).append_to(text);
  call.reply.verbatim(text);
}

std::vector<std::string> lines_for(const Call& call, const Cluster& cluster, std::span<Node* const> nodes) {
  return describe(cluster.topology, nodes, uses_tls(call.session) ? FirstPort::tls : FirstPort::plain);
}

void nodes(Call& call, Cluster& cluster) {
  std::string text;
  for (const std::string& line : lines_for(call, cluster, cluster.topology.nodes()))
    text.append(line) += '\n';
  call.reply.verbatim(text);
}

void replicas(Call& call, Cluster& cluster) {
  const Node& primary = to_node(cluster, call.args.next());
  if (primary.is_replica()) fail("ERR The specified node is not a master");
  call.reply.array(primary.replicas.size());
  for (const std::string& line : lines_for(call, cluster, primary.replicas)) call.reply.bulk(line);
}

void reply_with_endpoint(Call& call, const Node& node) {
  ReplyWriter& reply = call.reply;
  const EndpointType preferred = call.settings().cluster_preferred_endpoint_type;
  reply.array(4);
  reply.bulk_or_null(preferred == EndpointType::unknown ? std::nullopt
                                                        : std::optional(endpoint_of(node, call.settings())));
  reply.integer(port_for(call.session, node));
  reply.bulk(node.id.view());
  const bool adds_ip = preferred != EndpointType::ip;
  const bool adds_hostname = preferred != EndpointType::hostname && !node.hostname.empty();
  reply.map(std::size_t{adds_ip} + adds_hostname);
  if (adds_ip) reply_field(reply, "ip", node.address.ip);
  if (adds_hostname) reply_field(reply, "hostname", node.hostname);
}

std::string_view health_of(const Cluster& cluster, const Node& node) {
  if (node.is(NodeFlag::failed)) return "fail";
  return node.is_replica() && cluster.offset_of(node) == 0 ? "loading" : "online";
}

void slots(Call& call, Cluster& cluster) {
  const ReplyWriter::Placeholder start = call.reply.defer();
  std::size_t count = 0;
  const auto is_online = [&](const Node* replica) { return health_of(cluster, *replica) == "online"; };
  cluster.topology.for_each_range([&](const Node& owner, SlotRange range) {
    ++count;
    call.reply.array(3 + static_cast<std::size_t>(std::ranges::count_if(owner.replicas, is_online)));
    call.reply.integer(range.first);
    call.reply.integer(range.last);
    reply_with_endpoint(call, owner);
    for (const Node* replica : owner.replicas) {
      if (is_online(replica)) reply_with_endpoint(call, *replica);
    }
  });
  call.reply.finish_array(start, count);
}

void reply_with_member(Call& call, const Cluster& cluster, const Node& node) {
  constexpr std::size_t always_there = 6;
  ReplyWriter& reply = call.reply;
  const Address& address = node.address;
  reply.map(always_there + (address.port != 0) + (address.tls_port != 0) + !node.hostname.empty());
  reply_field(reply, "id", node.id.view());
  if (address.port != 0) reply_field(reply, "port", address.port);
  if (address.tls_port != 0) reply_field(reply, "tls-port", address.tls_port);
  reply_field(reply, "ip", address.ip);
  reply_field(reply, "endpoint", endpoint_of(node, call.settings()));
  if (!node.hostname.empty()) reply_field(reply, "hostname", node.hostname);
  reply_field(reply, "role", node.is_replica() ? "replica" : "master");
  reply_field(reply, "replication-offset", cluster.offset_of(node));
  reply_field(reply, "health", health_of(cluster, node));
}

void shards(Call& call, Cluster& cluster) {
  struct Shard {
    std::vector<SlotRange> ranges;
    std::vector<const Node*> members;
  };
  std::map<NodeId, Shard> by_id;
  for (const Node* node : cluster.topology.nodes()) {
    if (node->is(NodeFlag::handshake)) continue;
    std::vector<const Node*>& members = by_id[node->shard].members;
    // Clients take the first for the primary.
    members.insert(node->is_voter() ? members.begin() : members.end(), node);
  }
  cluster.topology.for_each_range(
      [&](const Node& owner, SlotRange range) { by_id[owner.shard].ranges.push_back(range); });
  call.reply.array(by_id.size());
  for (const auto& [id, shard] : by_id) {
    call.reply.map(2);
    call.reply.bulk("slots");
    call.reply.array(2 * shard.ranges.size());
    for (const auto [first, last] : shard.ranges) {
      call.reply.integer(first);
      call.reply.integer(last);
    }
    call.reply.bulk("nodes");
    call.reply.array(shard.members.size());
    for (const Node* node : shard.members) reply_with_member(call, cluster, *node);
  }
}

void links(Call& call, Cluster& cluster) {
  ReplyWriter& reply = call.reply;
  const ReplyWriter::Placeholder start = reply.defer();
  std::size_t count = 0;
  for (const Node* node : cluster.topology.nodes()) {
    for (const BusLink* link : {cluster.bus.find(node->outbound), cluster.bus.find(node->inbound)}) {
      if (!link) continue;
      ++count;
      reply.map(6);
      reply_field(reply, "direction", link->is_inbound() ? "from" : "to");
      reply_field(reply, "node", node->id.view());
      reply_field(reply, "create-time", link->created.time_since_epoch().count());
      reply_field(reply, "events", link->output.empty() ? "r" : "rw");
      reply_field(reply, "send-buffer-allocated", link->output.memory());
      reply_field(reply, "send-buffer-used", link->output.size());
    }
  }
  reply.finish_array(start, count);
}

void myid(Call& call, Cluster& cluster) { call.reply.bulk(cluster.topology.myself().id.view()); }
void myshardid(Call& call, Cluster& cluster) { call.reply.bulk(cluster.topology.myself().shard.view()); }

void count_failure_reports(Call& call, Cluster& cluster) {
  call.reply.integer(
      static_cast<std::int64_t>(cluster.member.failures.count_reports(to_node(cluster, call.args.next()))));
}

}  // namespace

void add_report_commands(CommandTable& table, Cluster* cluster) {
  table.extend("cluster", {
                              {.name = "info",
                               .run = in_cluster(cluster, info),
                               .arity = 2,
                               .flags = reporting,
                               .summary = "Returns the state of the cluster, and counts of its messages.",
                               .tips = varies},
                              {.name = "nodes",
                               .run = in_cluster(cluster, nodes),
                               .arity = 2,
                               .flags = reporting,
                               .summary = "Lists the nodes, a line for each.",
                               .tips = varies},
                              {.name = "replicas",
                               .run = in_cluster(cluster, replicas),
                               .arity = 3,
                               .flags = CommandFlag::admin | reporting,
                               .syntax = "node-id",
                               .summary = "Lists a primary's replicas, a line for each.",
                               .tips = varies},
                              {.name = "slaves",
                               .run = in_cluster(cluster, replicas),
                               .arity = 3,
                               .flags = CommandFlag::admin | reporting,
                               .syntax = "node-id",
                               .summary = "The older name of CLUSTER REPLICAS.",
                               .tips = varies},
                              {.name = "slots",
                               .run = in_cluster(cluster, slots),
                               .arity = 2,
                               .flags = reporting,
                               .summary = "Lists the ranges of slots, each with its nodes.",
                               .tips = varies},
                              {.name = "shards",
                               .run = in_cluster(cluster, shards),
                               .arity = 2,
                               .flags = reporting,
                               .summary = "Lists the shards, each with its slots and nodes.",
                               .tips = varies},
                              {.name = "links",
                               .run = in_cluster(cluster, links),
                               .arity = 2,
                               .flags = reporting,
                               .summary = "Lists this node's links of the bus.",
                               .tips = varies},
                              {.name = "myid",
                               .run = in_cluster(cluster, myid),
                               .arity = 2,
                               .flags = reporting,
                               .summary = "Returns this node's ID."},
                              {.name = "myshardid",
                               .run = in_cluster(cluster, myshardid),
                               .arity = 2,
                               .flags = reporting,
                               .summary = "Returns the ID of this node's shard.",
                               .tips = varies},
                              {.name = "count-failure-reports",
                               .run = in_cluster(cluster, count_failure_reports),
                               .arity = 3,
                               .flags = CommandFlag::admin | reporting,
                               .syntax = "node-id",
                               .summary = "Counts the primaries that have lately reported a node as failing.",
                               .tips = varies},
                          });
}

}  // namespace aerie::cluster
