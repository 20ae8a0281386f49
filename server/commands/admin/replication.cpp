#include "server/replication/replication.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/commands/admin/debug.h"
#include "server/commands/common/handler.h"
#include "server/config/syntax.h"
#include "server/process/log.h"

namespace aerie {
namespace {

constexpr std::size_t longest_host = 255;

// It goes into INFO, where commas part the details of a replica, and into the configuration file.
bool is_host(std::string_view word) {
  return !word.empty() && word.size() <= longest_host &&
         std::ranges::all_of(word, [](char c) { return c > ' ' && c <= '~' && c != ','; });
}

void replicaof(Call& call, Replication& replication) {
  if (call.settings().cluster_enabled) fail("ERR REPLICAOF not allowed in cluster mode.");
  if (replication.failover.is_going_on()) fail("ERR REPLICAOF not allowed while failing over.");
  const std::string_view host = call.args.next();
  const std::string_view port = call.args.next();
  if (is_keyword(host, "no") && is_keyword(port, "one")) {
    if (replication.role.is_replica()) replication.role.promote();
    return call.reply.ok();
  }
  if (call.session.is_replica) fail("ERR Command is not valid when client is a replica.");
  const HostAndPort primary{std::string(host),
                            static_cast<int>(to_integer(port, 0, UINT16_MAX, "ERR Invalid master port"))};
  if (!is_host(host)) fail("ERR Invalid master host");
  const std::optional<HostAndPort>& current = replication.role.primary();
  if (current && is_keyword(current->host, host) && current->port == primary.port)
    return call.reply.simple("OK Already connected to specified master");
  replication.role.follow(primary);
  log::notice("REPLICAOF {}:{} enabled by the client id={}", primary.host, primary.port, call.session.id);
  call.reply.ok();
}

void admit(Call& call, Replication& replication, std::optional<Replicas::PsyncRequest> psync) {
  const ReplicaDetails& details = replication.replicas.details_of(call.session);
  if (replication.failover.is_going_on()) fail("NOMASTERLINK Can't SYNC while failing over");
  if (replication.role.is_replica() && !replication.role.is_linked())
    fail("NOMASTERLINK Can't SYNC while not connected with my master");
  // Its data would go out under the primary's ID and offset, and so pass for sound. A backup has neither.
  if (replication.stream.has_diverged() && !details.is_rdb_only)
    fail("NOMASTERLINK Can't SYNC while my data differs from my master's");
  if (!call.session.output.empty() || call.session.is_from_primary_or_aof())
    fail("ERR SYNC and PSYNC are invalid with pending output");
  if (details.filter != ReplicaDetails::Filter::everything && !details.is_rdb_only)
    fail("ERR Filtered replication requires REPLCONF rdb-only 1");
  replication.replicas.admit(call.session, psync);
}

void full_sync(Call& call, Replication& replication) {
  if (!call.session.is_replica && !call.session.is_monitor) admit(call, replication, std::nullopt);
}

void psync(Call& call, Replication& replication) {
  if (call.session.is_replica || call.session.is_monitor) return;
  const std::string_view id = call.args.next();
  // It names the first byte that it lacks, counting from 1.
  const Offset offset = std::max<Offset>(call.args.next_integer(), 0) - 1;
  if (call.args.accept("FAILOVER")) {
    if (call.settings().cluster_enabled) fail("ERR PSYNC FAILOVER not allowed in cluster mode.");
    if (!replication.role.is_replica()) fail("ERR PSYNC FAILOVER can't be sent to a master.");
    if (!is_keyword(id, replication.stream.id())) fail("ERR PSYNC FAILOVER replid must match my replid.");
    if (replication.failover.is_going_on()) fail("NOMASTERLINK Can't SYNC while failing over");
    replication.role.promote();
  }
  admit(call, replication, Replicas::PsyncRequest{id, offset});
}

ReplicaDetails::Filter to_filter(std::string_view list) {
  const std::vector<std::string> names = syntax::split_at_spaces(std::string(list));
  for (const std::string& name : names) {
    if (!is_keyword(name, "functions")) fail("ERR Unsupported rdb-filter-only option: " + name);
  }
  return names.empty() ? ReplicaDetails::Filter::nothing : ReplicaDetails::Filter::functions;
}

// Only Valkey, from version 8 on, and Aerie give one.
RdbSupport rdb_support_of_version(std::string_view version) {
  const std::int64_t major = to_integer(version.substr(0, version.find('.')),
                                        "ERR Unrecognized version format: " + std::string(version));
  return major >= 9 ? RdbSupport::valkey_9 : RdbSupport::redis_7_2;
}

void take_detail(ReplicaDetails& details, std::string_view option, std::string_view value) {
  const auto at_least = [&](RdbSupport known) { details.rdb_support = std::max(details.rdb_support, known); };
  if (is_keyword(option, "listening-port")) {
    details.port = to_integer(value);
  } else if (is_keyword(option, "ip-address")) {
    if (value.size() > longest_host) {
      fail("ERR REPLCONF ip-address provided by replica instance is too long: " +
           std::to_string(value.size()) + " bytes");
    }
    if (!is_host(value)) fail("ERR REPLCONF ip-address is not a host's name or address");
    details.host = value;
  } else if (is_keyword(option, "capa")) {
    details.knows_psync2 |= is_keyword(value, "psync2");
    details.knows_end_mark |= is_keyword(value, "eof");
    if (is_keyword(value, "rdb-channel-repl")) at_least(RdbSupport::redis_7_2);
  } else if (is_keyword(option, "version")) {
    at_least(rdb_support_of_version(value));
  } else if (is_keyword(option, "rdb-only")) {
    details.is_rdb_only = to_integer(value, 0, 1) == 1;
    // A backup should lose nothing.
    if (details.is_rdb_only) at_least(RdbSupport::redis_7_2);
  } else if (is_keyword(option, "rdb-filter-only")) {
    details.filter = to_filter(value);
  } else if (is_keyword(option, "rdb-no-compress") || is_keyword(option, "rdb-no-checksum")) {
    // A replica that would rather do without either still reads a file that has them.
    to_integer(value, 0, 1);
  } else {
    fail("ERR Unrecognized REPLCONF option: " + std::string(excerpt(option)));
  }
}

// Neither ACK nor GETACK gets a reply, even if it is malformed.
void replconf(Call& call, Replication& replication) {
  if (call.args.remaining() % 2 != 0) fail(errors::syntax);
  const auto next_offset = [&] { return parse_integer(call.args.next()).value_or(-1); };
  if (call.args.accept("ACK")) {
    const Offset applied = next_offset();
    const Offset synced = call.args.accept("FACK") ? next_offset() : -1;
    return replication.replicas.acknowledge(call.session, applied, synced);
  }
  if (call.args.accept("GETACK")) return replication.role.acknowledge_soon();
  ReplicaDetails details = replication.replicas.details_of(call.session);
  while (!call.args.done()) {
    const std::string_view option = call.args.next();
    take_detail(details, option, call.args.next());
  }
  replication.replicas.details_of(call.session) = details;
  call.reply.ok();
}

void role(Call& call, Replication& replication) {
  ReplyWriter& reply = call.reply;
  if (const std::optional<HostAndPort>& primary = replication.role.primary()) {
    reply.array(5);
    reply.bulk("slave");
    reply.bulk(primary->host);
    reply.integer(primary->port);
    reply.bulk(replication.role.state());
    return reply.integer(replication.role.is_linked() ? replication.stream.offset() : -1);
  }
  reply.array(3);
  reply.bulk("master");
  reply.integer(replication.stream.offset());
  const ReplyWriter::Placeholder placeholder = reply.defer();
  std::size_t count = 0;
  for (const auto& [id, replica] : replication.replicas.all()) {
    if (replica.state() != Replica::State::online) continue;
    reply.array(3);
    reply.bulk(replica.details().host);
    reply.bulk_integer(replica.details().port);
    reply.bulk_integer(std::max<Offset>(replica.applied(), 0));
    ++count;
  }
  reply.finish_array(placeholder, count);
}

void wait_for_replicas(Call& call, Replication& replication) {
  if (replication.role.is_replica()) {
    fail(
        "ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica "
        "is configured to be writable (which is not the default) writes to replicas are just local and are "
        "not propagated.");
  }
  const std::int64_t replicas = call.args.next_integer();
  replication.acknowledgements.await(call, {replicas}, timeout_in_milliseconds(call.args.next(), call.now()));
}

void waitaof(Call& call, Replication& replication) {
  const bool local = to_integer(call.args.next(), 0, 1) == 1;
  const std::int64_t replicas = to_count(call.args.next());
  const std::chrono::milliseconds timeout = timeout_in_milliseconds(call.args.next(), call.now());
  if (replication.role.is_replica()) {
    fail(
        "ERR WAITAOF cannot be used with replica instances. Please also note that writes to replicas are "
        "just local and are not propagated.");
  }
  if (local && !call.settings().appendonly) fail(AckWaiters::no_local_aof);
  replication.acknowledgements.await(call, {replicas, local}, timeout);
}

void failover(Call& call, Replication& replication) {
  if (call.settings().cluster_enabled)
    fail("ERR FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead.");
  if (call.args.remaining() == 1 && call.args.accept("ABORT")) {
    if (!replication.failover.is_going_on()) fail("ERR No failover in progress.");
    replication.failover.abort("a client has asked for that");
    return call.reply.ok();
  }
  Failover::Plan plan;
  while (!call.args.done()) {
    if (!plan.timeout && call.args.accept("TIMEOUT", 1)) {
      plan.timeout = std::chrono::milliseconds(call.args.next_integer());
      if (plan.timeout->count() <= 0) fail("ERR FAILOVER timeout must be greater than 0");
    } else if (!plan.target && call.args.accept("TO", 2)) {
      const std::string host(call.args.next());
      plan.target = {
          host, static_cast<int>(std::clamp<std::int64_t>(call.args.next_integer(), -1, UINT16_MAX + 1))};
    } else if (!plan.is_forced && call.args.accept("FORCE")) {
      plan.is_forced = true;
    } else {
      fail(errors::syntax);
    }
  }
  replication.failover.begin(plan);
  call.reply.ok();
}

void change_id(Call& call, Replication& replication) {
  replication.stream.change_id();
  call.reply.ok();
}

}  // namespace

void add_replication_commands(CommandTable& table, DebugActions& actions, Replication& replication) {
  using enum CommandFlag;
  const auto changing_role = [&](std::string_view name, std::string_view summary) {
    return CommandRow{.name = name,
                      .run = with(replication, replicaof),
                      .arity = 3,
                      .flags = admin | noscript | stale | no_async_loading,
                      .syntax = "<host port | NO ONE>",
                      .summary = summary};
  };
  constexpr CommandFlag syncing = admin | noscript | no_async_loading | no_multi;
  table.add(Group::server, AclCategory::none,
            {
                changing_role("replicaof", "Makes this server a replica of another, or a primary."),
                changing_role("slaveof", "The older name of REPLICAOF."),
                {.name = "psync",
                 .run = with(replication, psync),
                 .arity = -3,
                 .flags = syncing,
                 .syntax = "replicationid offset",
                 .summary = "For replicas: asks for the replication stream from an offset on."},
                {.name = "sync",
                 .run = with(replication, full_sync),
                 .arity = 1,
                 .flags = syncing,
                 .summary = "For replicas and tools: asks for a snapshot and the changes that follow it."},
                {.name = "replconf",
                 .run = with(replication, replconf),
                 .arity = -1,
                 .flags = admin | noscript | loading | stale | allow_busy,
                 .summary = "For replicas: tells the primary about themselves and their progress."},
                {.name = "role",
                 .run = with(replication, role),
                 .arity = 1,
                 .flags = noscript | loading | stale | fast,
                 .summary = "Returns whether this is a primary or a replica, and whom it is linked with.",
                 .acl = AclCategory::admin | AclCategory::dangerous},
                {.name = "failover",
                 .run = with(replication, failover),
                 .arity = -1,
                 .flags = admin | noscript | stale,
                 .syntax = "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]",
                 .summary = "Swaps roles with a replica, once that has every write."},
            });
  constexpr std::string_view min_of_all_shards = "request_policy:all_shards response_policy:agg_min";
  table.add(Group::generic, AclCategory::connection,
            {
                {.name = "wait",
                 .run = with(replication, wait_for_replicas),
                 .arity = 3,
                 .flags = blocking,
                 .syntax = "numreplicas timeout",
                 .summary = "Waits until this many replicas have applied the writes so far.",
                 .tips = min_of_all_shards},
                {.name = "waitaof",
                 .run = with(replication, waitaof),
                 .arity = 4,
                 .flags = blocking,
                 .syntax = "numlocal numreplicas timeout",
                 .summary = "Waits until the writes so far are synced to the AOF, here or on replicas.",
                 .tips = min_of_all_shards},
            });
  actions.add({{.name = "change-repl-id",
                .run = with(replication, change_id),
                .summary = "Changes the replication ID, so that the next resynchronization is a full one."}});
}

}  // namespace aerie
