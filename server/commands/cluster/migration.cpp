// The commands of atomic slot migration: an operator's, and those between the nodes.
#include <fmt/core.h>

#include "server/commands/cluster/common.h"
#include "server/process/log.h"

namespace aerie::cluster {
namespace {

constexpr std::string_view unknown_argument = "ERR unknown argument";

// `ID id`, or nothing for `ALL`.
std::optional<std::string_view> read_choice(Call& call) {
  const bool is_one = call.args.accept("ID");
  if (!is_one && !call.args.accept("ALL")) fail(unknown_argument);
  if (call.args.remaining() != std::size_t{is_one}) call.fail_arity();
  return is_one ? std::optional(call.args.next()) : std::nullopt;
}

void reply_with_task(ReplyWriter& reply, const MigrationTask& task) {
  const auto unix_ms = [](std::optional<Time> time) { return time ? time->time_since_epoch().count() : -1; };
  reply.map(12);
  reply_field(reply, "id", task.id);
  reply_field(reply, "slots", task.slots.text());
  reply_field(reply, "source", task.source.view());
  reply_field(reply, "dest", task.destination.view());
  reply_field(reply, "operation", task.operation_name());
  reply_field(reply, "state", task.state_name());
  reply_field(reply, "last_error", task.last_error);
  reply_field(reply, "retries", task.retries);
  reply_field(reply, "create_time", unix_ms(task.created));
  reply_field(reply, "start_time", unix_ms(task.started));
  reply_field(reply, "end_time", unix_ms(task.ended));
  reply_field(reply, "write_pause_ms", task.write_pause.count());
}

void status(Call& call, const Migrations& migrations) {
  const std::optional<std::string_view> id = read_choice(call);
  std::vector<const MigrationTask*> tasks = migrations.all();
  if (id) {
    std::erase_if(tasks, [&](const MigrationTask* task) { return task->id != id; });
    while (tasks.size() > 1) tasks.pop_back();
  }
  call.reply.array(tasks.size());
  for (const MigrationTask* task : tasks) reply_with_task(call.reply, *task);
}

void migration(Call& call, Cluster& cluster) {
  Migrations& migrations = cluster.migrations;
  if (call.args.accept("STATUS")) return status(call, migrations);
  if (call.args.accept("IMPORT")) {
    if (call.args.remaining() % 2 != 0) call.fail_arity();
    return call.reply.bulk(migrations.start_import(to_slot_ranges(call.args.rest())));
  }
  if (!call.args.accept("CANCEL")) fail(unknown_argument);
  const std::optional<std::string_view> id = read_choice(call);
  const MigrationTask* task = migrations.current();
  call.reply.integer(task && task->id == id.value_or(task->id) && !migrations.is_handing_over() &&
                     migrations.cancel("user request"));
}

// Hints about what is to come, and abilities that this version does not know, are passed over.
void configure(Call& call, Cluster& cluster) {
  while (!call.args.done()) {
    if (call.args.remaining() < 2) call.fail_arity();
    const std::string_view option = call.args.next();
    const std::string_view value = call.args.next();
    if (is_keyword(option, "NODE-ID")) {
      if (value.size() != NodeId::length) fail(fmt::format("ERR Invalid node id length {}", value.size()));
      cluster.migrations.note_node_of(call.session, to_node(cluster, value).id);
    } else if (is_keyword(option, "ASM-TASK") && call.session.origin == Session::Origin::primary) {
      cluster.migrations.note_primarys_task(value);
    } else if (!is_keyword(option, "SLOT-INFO") && !is_keyword(option, "CAPA")) {
      fail("ERR Unknown option " + std::string(excerpt(option, 128)));
    }
  }
  call.reply.ok();
}

void syncslots(Call& call, Cluster* cluster) {
  Session& session = call.session;
  ArgumentReader& args = call.args;
  // A cluster node's stream or AOF means nothing more to a standalone server.
  if (session.origin == Session::Origin::replay || (!cluster && session.is_from_primary_or_aof()))
    return call.reply.ok();
  if (!cluster) fail(disabled_error);
  if (!session.login->is_internal && !session.is_from_primary_or_aof()) {
    call.reply.error("ERR CLUSTER SYNCSLOTS subcommands are only allowed for internal clients");
    if (session.link) session.end(Session::Ending::after_reply);
    return;
  }
  Migrations& migrations = cluster->migrations;
  if (args.accept("CONF")) {
    configure(call, *cluster);
  } else if (args.remaining() % 2 == 0 && args.accept("SYNC", 3)) {
    const std::string_view id = args.next();
    migrations.start_export(session, id, to_slot_ranges(args.rest()));
    call.reply.simple("RDBCHANNELSYNCSLOTS");
  } else if (args.accept("RDBCHANNEL", 1)) {
    migrations.send_snapshot(session, args.next());
  } else if (args.accept("ACK", 2)) {
    // A reply would land in the stream.
    migrations.acknowledge(session, parse_integer(args.take(2)[1]).value_or(-1));
  } else if (args.accept("SNAPSHOT-EOF")) {
    migrations.note_end_of_snapshot(session);
  } else if (args.accept("STREAM-EOF")) {
    migrations.note_end_of_stream(session);
  } else if (args.accept("FAIL", 1)) {
    log::warning("The other node of a slot migration has given up: {}", args.next());
    session.end(Session::Ending::now);
  } else {
    fail(errors::syntax);
  }
}

}  // namespace

void add_migration_commands(CommandTable& table, Cluster* cluster) {
  table.extend("cluster", {
                              {.name = "migration",
                               .run = in_cluster(cluster, migration),
                               .arity = -4,
                               .flags = changing,
                               .syntax = "<IMPORT start-slot end-slot [start-slot end-slot ...] | CANCEL <ID "
                                         "task-id | ALL> | STATUS <ID task-id | ALL>>",
                               .summary = "Moves slots to this node atomically, or cancels or reports that."},
                              {.name = "syncslots",
                               .run = [cluster](Call& call) { syncslots(call, cluster); },
                               .arity = -3,
                               .flags = changing,
                               .syntax = "subcommand [arg [arg ...]]",
                               .summary = "For nodes: carries an atomic migration of slots.",
                               .tips = varies},
                          });
}

}  // namespace aerie::cluster
