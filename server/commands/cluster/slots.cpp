// The subcommands that assign slots.
#include <fmt/core.h>

#include "server/commands/cluster/common.h"

namespace aerie::cluster {
namespace {

SlotSet listed_slots(Call& call) {
  SlotSet slots;
  for (const std::string_view word : call.args.rest()) {
    const Slot slot = to_slot(word);
    if (slots.contains(slot)) fail(fmt::format("ERR Slot {} specified multiple times", slot));
    slots.insert(slot);
  }
  return slots;
}

SlotSet ranges_of_slots(Call& call) {
  if (call.args.remaining() % 2 != 0) call.fail_arity();
  return to_slot_ranges(call.args.rest());
}

template <SlotSet (*read)(Call&)>
void add_slots(Call& call, Cluster& cluster) {
  Topology& topology = cluster.topology;
  const SlotSet slots = read(call);
  for (const Slot slot : slots) {
    if (topology.owner(slot)) fail(fmt::format("ERR Slot {} is already busy", slot));
  }
  if (topology.myself().is_replica()) fail("ERR Only a master can be given slots");
  for (const Slot slot : slots) {
    topology.importing.erase(slot);
    topology.assign(slot, &topology.myself());
  }
  call.reply.ok();
}

template <SlotSet (*read)(Call&)>
void delete_slots(Call& call, Cluster& cluster) {
  Topology& topology = cluster.topology;
  const SlotSet slots = read(call);
  for (const Slot slot : slots) {
    if (!topology.owner(slot)) fail(fmt::format("ERR Slot {} is already unassigned", slot));
  }
  for (const Slot slot : slots) {
    topology.importing.erase(slot);
    topology.assign(slot, nullptr);
  }
  call.reply.ok();
}

void flushslots(Call& call, Cluster& cluster) {
  if (call.dataset().database(0).size_with_hidden() > 0)
    fail("ERR DB must be empty to perform CLUSTER FLUSHSLOTS.");
  cluster.topology.hand_over_slots(cluster.topology.myself(), nullptr);
  call.reply.ok();
}

Node& next_primary(Call& call, const Cluster& cluster, std::string_view if_unknown) {
  Node& node = to_node(cluster, call.args.next(), if_unknown);
  if (!node.is_primary()) fail("ERR Target node is not a master");
  return node;
}

void give_slot(const Call& call, Cluster& cluster, Slot slot, Node& node) {
  Topology& topology = cluster.topology;
  Node& myself = topology.myself();
  const bool was_mine = topology.owner(slot) == &myself;
  const bool has_keys = !call.dataset().database(0).slots()[slot].empty();
  if (was_mine && &node != &myself && has_keys)
    fail(fmt::format(
        "ERR Can't assign hashslot {} to a different node while I still hold keys for this hash slot.",
        slot));
  if (!has_keys) topology.migrating.erase(slot);
  topology.assign(slot, &node);
  if (was_mine && myself.slot_count == 0 && call.settings().cluster_allow_replica_migration)
    cluster.member.claims.follow(node);
  if (&node != &myself || topology.importing.erase(slot) == 0) return;
  // Its claim must beat the old owner's, and there is no election for a slot.
  if (myself.config_epoch == 0 || myself.config_epoch != topology.highest_epoch()) topology.take_new_epoch();
  cluster.member.messenger.broadcast_pong();
}

void setslot(Call& call, Cluster& cluster) {
  constexpr std::string_view unknown = "ERR I don't know about node ";
  Topology& topology = cluster.topology;
  if (topology.myself().is_replica()) fail("ERR Please use SETSLOT only with masters.");
  const Slot slot = to_slot(call.args.next());
  if (const MigrationTask* task = cluster.migrations.current(); task && task->slots.contains(slot)) {
    fail(
        fmt::format("ERR Slot {} is currently in an active atomic slot migration. CLUSTER SETSLOT cannot be "
                    "used at this time. To "
                    "perform a legacy slot migration instead, first cancel the ongoing task with CLUSTER "
                    "MIGRATION CANCEL",
                    slot));
  }
  const bool is_mine = topology.owner(slot) == &topology.myself();
  const bool names_node = call.args.remaining() == 2;
  if (names_node && call.args.accept("MIGRATING")) {
    if (!is_mine) fail(fmt::format("ERR I'm not the owner of hash slot {}", slot));
    topology.migrating.insert_or_assign(slot, &next_primary(call, cluster, unknown));
  } else if (names_node && call.args.accept("IMPORTING")) {
    if (is_mine) fail(fmt::format("ERR I'm already the owner of hash slot {}", slot));
    topology.importing.insert_or_assign(slot, &next_primary(call, cluster, unknown));
  } else if (names_node && call.args.accept("NODE")) {
    give_slot(call, cluster, slot, next_primary(call, cluster, "ERR Unknown node "));
  } else if (call.args.remaining() == 1 && call.args.accept("STABLE")) {
    topology.migrating.erase(slot);
    topology.importing.erase(slot);
  } else {
    fail("ERR Invalid CLUSTER SETSLOT action or number of arguments. Try CLUSTER HELP");
  }
  topology.note_change();
  call.reply.ok();
}

}  // namespace

void add_slot_commands(CommandTable& table, Cluster* cluster) {
  table.extend("cluster",
               {
                   {.name = "addslots",
                    .run = in_cluster(cluster, add_slots<listed_slots>),
                    .arity = -3,
                    .flags = changing,
                    .syntax = "slot [slot ...]",
                    .summary = "Gives this node unassigned slots."},
                   {.name = "addslotsrange",
                    .run = in_cluster(cluster, add_slots<ranges_of_slots>),
                    .arity = -4,
                    .flags = changing,
                    .syntax = "start-slot end-slot [start-slot end-slot ...]",
                    .summary = "Gives this node ranges of unassigned slots."},
                   {.name = "delslots",
                    .run = in_cluster(cluster, delete_slots<listed_slots>),
                    .arity = -3,
                    .flags = changing,
                    .syntax = "slot [slot ...]",
                    .summary = "Makes this node see slots as unassigned."},
                   {.name = "delslotsrange",
                    .run = in_cluster(cluster, delete_slots<ranges_of_slots>),
                    .arity = -4,
                    .flags = changing,
                    .syntax = "start-slot end-slot [start-slot end-slot ...]",
                    .summary = "Makes this node see ranges of slots as unassigned."},
                   {.name = "flushslots",
                    .run = in_cluster(cluster, flushslots),
                    .arity = 2,
                    .flags = changing,
                    .summary = "Gives up all of this node's slots."},
                   {.name = "setslot",
                    .run = in_cluster(cluster, setslot),
                    .arity = -4,
                    .flags = changing,
                    .syntax = "slot <IMPORTING node-id | MIGRATING node-id | NODE node-id | STABLE>",
                    .summary = "Takes a step in moving a slot key by key."},
               });
}

}  // namespace aerie::cluster
