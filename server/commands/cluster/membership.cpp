// The subcommands that change which nodes there are, and their roles and epochs.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "server/commands/cluster/common.h"
#include "server/commands/common/help.h"
#include "server/config/node_names.h"

namespace aerie::cluster {
namespace {

bool has_keys(const Call& call) { return call.dataset().database(0).size_with_hidden() > 0; }

void meet(Call& call, Cluster& cluster) {
  if (call.args.remaining() > 3) fail_subcommand(call);
  const auto next_port = [&](const char* kind) {
    const std::string_view word = call.args.next();
    return std::clamp<std::int64_t>(
        to_integer(word, fmt::format("ERR Invalid {} port specified: {}", kind, excerpt(word))), -1,
        INT32_MAX / 2);
  };
  const std::string ip(call.args.next());
  const std::int64_t port = next_port("base");
  const std::int64_t bus_port = call.args.done() ? port + bus_port_offset : next_port("bus");
  const bool are_ports = std::min(port, bus_port) > 0 && std::max(port, bus_port) <= UINT16_MAX;
  if (!are_ports || !is_node_ip(ip) || !Resolver::parse({ip, 0}).addresses)
    fail(fmt::format("ERR Invalid node address specified: {}:{}", excerpt(ip), call.args.all()[3]));
  Address address{.ip = ip, .bus_port = static_cast<int>(bus_port)};
  (call.settings().tls_cluster ? address.tls_port : address.port) = static_cast<int>(port);
  cluster.member.peers.meet(address, true);
  call.reply.ok();
}

void forget(Call& call, Cluster& cluster) {
  const std::string_view id = call.args.next();
  // Gossip may have brought the news first.
  if (const auto parsed = NodeId::parse(id);
      parsed && !cluster.topology.find(id) && cluster.member.peers.is_banned(*parsed))
    return call.reply.ok();
  Node& node = to_node(cluster, id);
  if (node.is(NodeFlag::myself)) fail("ERR I tried hard but I can't forget myself...");
  if (&node == cluster.topology.myself().primary) fail("ERR Can't forget my master!");
  cluster.member.peers.forget(node);
  call.reply.ok();
}

void replicate(Call& call, Cluster& cluster) {
  const Node& myself = cluster.topology.myself();
  Node& primary = to_node(cluster, call.args.next());
  if (&primary == &myself) fail("ERR Can't replicate myself");
  if (!primary.is_primary()) fail("ERR I can only replicate a master, not a replica.");
  if (myself.is_primary() && (myself.slot_count > 0 || has_keys(call)))
    fail("ERR To set a master the node must be empty and without assigned slots.");
  if (myself.primary != &primary) cluster.member.claims.follow(primary);
  call.reply.ok();
}

void failover(Call& call, Cluster& cluster) {
  using enum Failover::Kind;
  if (call.args.remaining() > 1) fail_subcommand(call);
  Failover::Kind kind = orderly;
  if (call.args.accept("FORCE")) kind = forced;
  if (call.args.accept("TAKEOVER")) kind = takeover;
  call.args.expect_end();
  const Node& myself = cluster.topology.myself();
  if (myself.is_primary()) fail("ERR You should send CLUSTER FAILOVER to a replica");
  if (!myself.primary) fail("ERR I'm a replica but my master is unknown to me");
  if (kind == orderly && (myself.primary->is(NodeFlag::failed) || myself.primary->outbound == LinkId{}))
    fail("ERR Master is down or failed, please use CLUSTER FAILOVER FORCE");
  cluster.member.failover.start_manually(kind);
  call.reply.ok();
}

void reset(Call& call, Cluster& cluster) {
  if (call.args.remaining() > 1) fail_subcommand(call);
  const bool is_hard = call.args.accept("HARD");
  call.args.accept("SOFT");
  call.args.expect_end();
  if (cluster.topology.myself().is_primary() && has_keys(call))
    fail("ERR CLUSTER RESET can't be called with master nodes containing keys");
  cluster.migrations.cancel("CLUSTER RESET");
  cluster.member.reset(is_hard);
  cluster.settle();
  if (has_keys(call)) {
    call.dataset().flush(std::nullopt);
    call.propagate({"FLUSHALL"});
  }
  call.reply.ok();
}

void bumpepoch(Call& call, Cluster& cluster) {
  Topology& topology = cluster.topology;
  const Epoch before = topology.myself().config_epoch;
  const bool is_highest = before != 0 && before == topology.highest_epoch();
  if (!is_highest) topology.take_new_epoch();
  call.reply.simple(fmt::format("{} {}", is_highest ? "STILL" : "BUMPED", topology.myself().config_epoch));
}

void set_config_epoch(Call& call, Cluster& cluster) {
  Topology& topology = cluster.topology;
  const std::int64_t epoch = call.args.next_integer();
  if (epoch < 0 || std::cmp_greater(epoch, max_epoch / 2))
    fail(fmt::format("ERR Invalid config epoch specified: {}", epoch));
  if (topology.nodes().size() > 1)
    fail("ERR The user can assign a config epoch only when the node does not know any other node.");
  if (topology.myself().config_epoch != 0) fail("ERR Node config epoch is already non-zero");
  topology.myself().config_epoch = static_cast<Epoch>(epoch);
  topology.current_epoch = topology.highest_epoch();
  topology.note_change();
  call.reply.ok();
}

void saveconfig(Call& call, Cluster& cluster) try {
  cluster.save();
  call.reply.ok();
} catch (const std::runtime_error& error) {
  fail(std::string("ERR error saving the cluster node config: ") + error.what());
}

}  // namespace

void add_membership_commands(CommandTable& table, Cluster* cluster) {
  table.extend("cluster", {
                              {.name = "meet",
                               .run = in_cluster(cluster, meet),
                               .arity = -4,
                               .flags = changing,
                               .syntax = "ip port [cluster-bus-port]",
                               .summary = "Joins this node and another into one cluster."},
                              {.name = "forget",
                               .run = in_cluster(cluster, forget),
                               .arity = 3,
                               .flags = changing,
                               .syntax = "node-id",
                               .summary = "Removes a node from the cluster."},
                              {.name = "replicate",
                               .run = in_cluster(cluster, replicate),
                               .arity = 3,
                               .flags = changing,
                               .syntax = "node-id",
                               .summary = "Makes this node a replica of another."},
                              {.name = "failover",
                               .run = in_cluster(cluster, failover),
                               .arity = -2,
                               .flags = changing,
                               .syntax = "[FORCE | TAKEOVER]",
                               .summary = "Has this replica take its primary's place."},
                              {.name = "reset",
                               .run = in_cluster(cluster, reset),
                               .arity = -2,
                               .flags = CommandFlag::admin | CommandFlag::noscript | CommandFlag::stale,
                               .syntax = "[HARD | SOFT]",
                               .summary = "Makes this node forget the others and its slots."},
                              {.name = "bumpepoch",
                               .run = in_cluster(cluster, bumpepoch),
                               .arity = 2,
                               .flags = changing,
                               .summary = "Gives this node the highest config epoch.",
                               .tips = varies},
                              {.name = "set-config-epoch",
                               .run = in_cluster(cluster, set_config_epoch),
                               .arity = 3,
                               .flags = changing,
                               .syntax = "config-epoch",
                               .summary = "Sets the config epoch of a new node."},
                              {.name = "saveconfig",
                               .run = in_cluster(cluster, saveconfig),
                               .arity = 2,
                               .flags = changing,
                               .summary = "Writes nodes.conf."},
                          });
}

}  // namespace aerie::cluster
