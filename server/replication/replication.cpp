#include "server/replication/replication.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "server/config/config.h"
#include "server/engine/engine.h"
#include "server/persistence/persistence.h"
#include "server/process/log.h"

namespace aerie {

using namespace std::chrono_literals;

Replication::Replication(const Parts& parts, Info& info)
    : parts_(parts),
      local_expiry_({parts.settings, parts.clock, parts.dataset, parts.engine}),
      stream(parts.propagator),
      replicas(
          {parts.settings, parts.clock, parts.counters, parts.sessions, parts.scripting, parts.persistence},
          stream, counters_),
      role({parts.settings, parts.loop, parts.clock, parts.counters, parts.sessions, parts.dataset,
            parts.blocking, parts.engine, parts.shutdown, parts.tls, parts.persistence},
           stream, replicas, counters_, [this] { update_gates(); }),
      acknowledgements({parts.settings, parts.sessions, parts.dataset, parts.blocking, parts.persistence},
                       stream, replicas),
      failover({parts.clock, parts.pause}, stream, replicas, role),
      shutdown_delay({parts.settings, parts.clock, parts.sessions, parts.blocking, parts.engine, parts.pause,
                      parts.shutdown},
                     stream, replicas) {
  install_gates();
  update_gates();
  parts.config.on_change(
      {"replica-read-only", "replica-serve-stale-data", "min-replicas-to-write", "min-replicas-max-lag"},
      [this] { update_gates(); });
  parts.config.keep_elsewhere("replicaof", [this](Settings& current) {
    // A cluster's node has its role in nodes.conf.
    if (!current.cluster_enabled) current.replicaof = role.primary();
  });
  parts.persistence.snapshots.add_fields([this](AuxFields& fields) { stream.describe(fields); });
  parts.shutdown.add_step([this](ShutdownFlag /*flags*/) {
    prepare_to_stop();
    return true;
  });
  add_reports(info);
}

void Replication::install_gates() {
  using enum CommandFlag;
  Engine& engine = parts_.engine;
  const auto refuse = [&](Gate gate, CommandFlag flags, std::string_view error) {
    engine.gates.install(gate, [flags, error](const Request& request) {
      return request.session.is_from_primary_or_aof() || !request.is(flags) ? Verdict{}
                                                                            : Verdict::refuse(error);
    });
  };
  refuse(Gate::too_few_replicas, write, "NOREPLICAS Not enough good replicas to write.");
  refuse(Gate::read_only_replica, write, "READONLY You can't write against a read only replica.");
  refuse(Gate::from_replica, write | readonly | may_replicate,
         "ERR Replica can't interact with the keyspace");
  engine.gates.install(Gate::redirect, [this](const Request& request) {
    const bool is_for_primary = request.is(request.session.reads_from_replicas ? write : write | readonly);
    return role.is_replica() && is_for_primary && !parts_.settings.cluster_enabled
               ? Verdict::refuse(role.redirection())
               : Verdict{};
  });
  engine.gates.install(Gate::primary_down, [](const Request& request) {
    if (request.session.is_from_primary_or_aof() || request.is(stale)) return Verdict{};
    if (request.session.origin == Session::Origin::script)
      return Verdict::refuse("ERR Can not execute the command on a stale replica");
    return Verdict::refuse(
        "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.");
  });
}

void Replication::update_gates() {
  const Settings& settings = parts_.settings;
  const bool is_replica = role.is_replica();
  Gates& gates = parts_.engine.gates;
  gates.set_for_everyone(Gate::read_only_replica, is_replica && settings.replica_read_only);
  gates.set_for_everyone(Gate::primary_down,
                         is_replica && !role.is_linked() && !settings.replica_serve_stale_data);
  gates.set_for_everyone(Gate::too_few_replicas, !is_replica && settings.min_replicas_max_lag.count() > 0 &&
                                                     replicas.count_good() < settings.min_replicas_to_write);
  if (std::exchange(parts_.dataset.follows_primary.edit(), is_replica) != is_replica)
    log::set_role(is_replica ? log::Role::replica : log::Role::primary);
  local_expiry_.follow_settings();
}

void Replication::resume_from(const LoadResult& loaded) {
  const std::optional<StreamPosition> position = StreamPosition::from(loaded.fields);
  // Replicas would never hear of the keys that a primary has left out.
  if (!position || loaded.keys_expired > 0) return;
  stream.adopt(*position);
  if (!role.is_replica()) stream.shift_id();
}

void Replication::prepare_to_stop() {
  role.disconnect();
  replicas.advance({});
  parts_.persistence.disk().worker.drain();
}

void Replication::advance(std::chrono::nanoseconds busy) {
  failover.advance();
  role.advance(std::max<std::chrono::nanoseconds>(busy, 500us));
  local_expiry_.advance(Jobs::share_of(busy));
  acknowledgements.advance();
  if (stream.is_kept() || !replicas.all().empty()) replicas.advance(busy);
  shutdown_delay.advance();
  if (parts_.settings.min_replicas_to_write > 0) update_gates();
}

void Replication::cron() {
  const Clock::Steady now = parts_.clock.steady();
  acknowledgements.look_again();
  input_.sample(now, counters_.total_net_repl_input_bytes);
  output_.sample(now, counters_.total_net_repl_output_bytes);
  if (now - last_second_ < 1s) return;
  // Keeps the beat, unless it has fallen far behind.
  last_second_ = std::max(last_second_ + 1s, now - 500ms);
  role.every_second();
  replicas.every_second(parts_.pause.is_on(Pause::Cause::failover));
}

void Replication::add_reports(Info& info) {
  info.add(InfoSection::replication, [this](InfoFields& fields) {
    role.report(fields);
    replicas.report(fields);
    fields.set("master_failover_state", failover.state());
    stream.report(fields);
    fields.set("repl_backlog_size", parts_.settings.repl_backlog_size);
  });
  info.add(InfoSection::persistence, [this](InfoFields& fields) {
    if (role.serves_during_full_sync()) fields.set("async_loading", 1);
  });
  info.add(InfoSection::stats, [this](InfoFields& fields) {
    fields.set("total_net_repl_input_bytes", counters_.total_net_repl_input_bytes);
    fields.set("total_net_repl_output_bytes", counters_.total_net_repl_output_bytes);
    fields.set("instantaneous_input_repl_kbps", input_.per_second() / kibibyte);
    fields.set("instantaneous_output_repl_kbps", output_.per_second() / kibibyte);
    fields.set("sync_full", counters_.sync_full);
    fields.set("sync_partial_ok", counters_.sync_partial_ok);
    fields.set("sync_partial_err", counters_.sync_partial_err);
    fields.set("slave_expires_tracked_keys", local_expiry_.tracked_keys());
    fields.set("unexpected_error_replies", counters_.unexpected_error_replies);
  });
  info.add(InfoSection::memory, [this](InfoFields& fields) {
    const std::size_t memory = stream.backlog().memory();
    fields.set("mem_replication_backlog", std::min<ByteCount>(memory, parts_.settings.repl_backlog_size));
    fields.set("mem_total_replication_buffers", memory);
  });
  info.on_reset([this] {
    counters_ = {};
    input_ = output_ = {};
  });
}

}  // namespace aerie
