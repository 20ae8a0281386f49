// CLUSTER itself, and the commands by which a connection asks for an exception to the routing.
#include "server/commands/admin/debug.h"
#include "server/commands/cluster/common.h"

namespace aerie {
namespace cluster {
namespace {

void asking(Call& call, Cluster& /*cluster*/) {
  call.session.asking_at = call.session.commands_processed + 1;
  call.reply.ok();
}

// Outside a cluster, these two are for clients that have said CLIENT CAPA REDIRECT.
CommandRow read_mode_row(std::string_view name, bool reads_from_replicas, std::string_view summary) {
  const auto run = [reads_from_replicas](Call& call) {
    if (!call.settings().cluster_enabled && !call.session.follows_redirects())
      return call.fail_on_return(disabled_error);
    call.session.reads_from_replicas = reads_from_replicas;
    call.reply.ok();
  };
  return {.name = name, .run = run, .arity = 1, .flags = reporting | CommandFlag::fast, .summary = summary};
}

void drop_messages(Call& call, Cluster& cluster) {
  const std::int64_t type = call.args.next_integer();
  const bool is_type = type >= 0 && std::cmp_less(type, message_type_count);
  cluster.bus.dropped_type = is_type ? std::optional(static_cast<MessageType>(type)) : std::nullopt;
  call.reply.ok();
}

void kill_links(Call& call, Cluster& cluster) {
  if (!call.args.accept("KILL")) fail(errors::syntax);
  const std::string direction = lowercase(call.args.next());
  if (direction != "to" && direction != "from" && direction != "all")
    fail("ERR Unknown direction. Expected 'TO', 'FROM' or 'ALL'");
  const Node* chosen = call.args.accept("ALL") ? nullptr : &to_node(cluster, call.args.next());
  for (const Node* node : cluster.topology.nodes()) {
    if (chosen && node != chosen) continue;
    if (direction != "from") cluster.bus.close(node->outbound);
    if (direction != "to") cluster.bus.close(node->inbound);
  }
  call.reply.ok();
}

}  // namespace
}  // namespace cluster

void add_cluster_commands(CommandTable& table, DebugActions& actions, cluster::Cluster* cluster) {
  using namespace aerie::cluster;
  table.add(Group::cluster, AclCategory::connection,
            {{.name = "asking",
              .run = in_cluster(cluster, asking),
              .arity = 1,
              .flags = CommandFlag::fast,
              .summary = "Lets the next command use a slot that this node is importing."},
             read_mode_row("readonly", true, "Lets a replica answer this connection's reads."),
             read_mode_row("readwrite", false, "Undoes READONLY.")});
  CommandRow help = help_row();
  if (!cluster) help.run = in_cluster(cluster, nullptr);
  table.add(Group::cluster, AclCategory::none,
            {{.name = "cluster",
              .arity = -2,
              .summary = "Inspects and changes the cluster.",
              .subcommands = {help}}});
  add_membership_commands(table, cluster);
  add_slot_commands(table, cluster);
  add_report_commands(table, cluster);
  add_slot_key_commands(table, cluster);
  add_slot_stats_command(table, cluster);
  add_migration_commands(table, cluster);
  actions.add({{.name = "drop-cluster-packet-filter",
                .run = in_cluster(cluster, drop_messages),
                .minimum = 1,
                .syntax = "type",
                .summary = "Drops the bus's messages of this type, or with -1 none."},
               {.name = "clusterlink",
                .run = in_cluster(cluster, kill_links),
                .minimum = 3,
                .syntax = "KILL <TO | FROM | ALL> <node-id | ALL>",
                .summary = "Closes links of the bus, which are then made again."}});
}

}  // namespace aerie
