#include "server/core.h"

#include <algorithm>
#include <clocale>
#include <functional>
#include <memory>

#include "server/command/renaming.h"
#include "server/commands/families.h"
#include "server/commands/keys/sort.h"
#include "server/monitoring/command_info.h"
#include "server/monitoring/keyspace_info.h"
#include "server/subsystems.h"
#include "store/memory/heap.h"

namespace aerie {
namespace {

// Even an empty server uses memory, and so is over a tiny `maxmemory`.
constexpr auto own_size = static_cast<std::ptrdiff_t>(sizeof(Core) + sizeof(Core::Subsystems));

store::EncodingLimits encoding_limits(const Settings& settings) {
  return {.hash_max_listpack_entries = settings.hash_max_listpack_entries,
          .hash_max_listpack_value = settings.hash_max_listpack_value,
          .list_max_listpack_size = settings.list_max_listpack_size,
          .list_compress_depth = static_cast<std::size_t>(settings.list_compress_depth),
          .set_max_intset_entries = settings.set_max_intset_entries,
          .set_max_listpack_entries = settings.set_max_listpack_entries,
          .set_max_listpack_value = settings.set_max_listpack_value,
          .zset_max_listpack_entries = settings.zset_max_listpack_entries,
          .zset_max_listpack_value = settings.zset_max_listpack_value,
          .hll_sparse_max_bytes = settings.hll_sparse_max_bytes,
          .stream_node_max_bytes = settings.stream_node_max_bytes,
          .stream_node_max_entries = settings.stream_node_max_entries};
}

store::Layout layout_for(const Settings& settings) {
  if (!settings.cluster_enabled) return store::Layout::one_table;
  return has(settings.cluster_slot_stats_enabled, SlotMetric::memory) ? store::Layout::by_slot_with_memory
                                                                      : store::Layout::by_slot;
}

void follow_encoding_limits(Config& config, Dataset& dataset) {
  const auto apply = [&] { dataset.limits = encoding_limits(config.settings()); };
  apply();
  config.on_change({"hash-max-listpack-entries", "hash-max-listpack-value", "list-max-listpack-size",
                    "list-compress-depth", "set-max-intset-entries", "set-max-listpack-entries",
                    "set-max-listpack-value", "zset-max-listpack-entries", "zset-max-listpack-value",
                    "hll-sparse-max-bytes", "stream-node-max-bytes", "stream-node-max-entries"},
                   apply);
}

void add_upkeep(Jobs& jobs, Core::Subsystems& parts) {
  jobs.add(parts.active_expiry);
  jobs.add(parts.lazy_free);
  jobs.add(parts.scripting.flushed_scripts);
  jobs.add(parts.scripting.flushed_functions);
  jobs.add(parts.eviction);
  jobs.add(parts.value_compression);
  jobs.add(parts.compaction);
  jobs.add(parts.memory_purge);
  jobs.add(parts.tracking);
  parts.info.add(InfoSection::memory, [&parts](InfoFields& fields) {
    fields.set("active_defrag_running", parts.compaction.is_running());
    const auto& scripts = parts.scripting.flushed_scripts;
    const auto& functions = parts.scripting.flushed_functions;
    fields.set("lazyfree_pending_objects",
               store::reclaim_counts().pending + scripts.pending() + functions.pending());
    fields.set("lazyfree_pending_bytes", store::reclaim_counts().pending_bytes);
  });
  const auto freed = [&parts] {
    return store::reclaim_counts().finished + parts.scripting.flushed_scripts.freed() +
           parts.scripting.flushed_functions.freed();
  };
  const auto freed_at_reset = std::make_shared<std::size_t>(0);
  parts.info.on_reset([=] { *freed_at_reset = freed(); });
  parts.info.add(InfoSection::memory,
                 [=](InfoFields& fields) { fields.set("lazyfreed_objects", freed() - *freed_at_reset); });
}

// What `used_memory` counts beside the heap and the sessions.
void add_memory_sources(Core::Subsystems& parts) {
  MemoryMeter& meter = parts.memory_meter;
  meter.add_source(shared_message_memory);
  if (parts.cluster) meter.add_source([&parts] { return parts.cluster->bus.memory(); });
  meter.add_source([&parts] { return parts.persistence.aof.writer.buffered(); });
  meter.add_source([&parts] { return parts.persistence.snapshots.buffered_old_versions(); });
  const auto backlog = [&parts] { return parts.replication.stream.backlog().memory(); };
  const auto usual_backlog = [&parts, backlog] {
    return std::min<std::size_t>(backlog(), parts.settings.repl_backlog_size);
  };
  meter.add_source(usual_backlog);
  meter.add_source_for_replicas([=] { return backlog() - usual_backlog(); });
  const auto lua = [&scripting = parts.scripting] {
    return scripting.scripts().interpreter_memory() + scripting.scripts().source_memory() +
           scripting.functions().interpreter_memory() + scripting.functions().source_memory();
  };
  // Empty interpreters are left out like the program itself, so that an idle server's `used_memory` is what
  // `maxmemory` goes by.
  meter.add_source([lua, empty = lua()] { return std::max(lua(), empty) - empty; });
}

// SORT's ALPHA and Lua's comparison of strings both go by strcoll().
void follow_collation(Config& config) {
  const auto apply = [&] { std::setlocale(LC_COLLATE, config.settings().locale_collate.c_str()); };
  apply();
  config.on_change({"locale-collate"}, apply);
}

// Renames and rules name commands, so the table must be complete.
void start_access_control(Core::Subsystems& parts) {
  rename_commands(parts.core.commands, parts.settings.rename_command);
  parts.access.start();
}

void add_commands(CommandTable& table, Core::Subsystems& parts) {
#define AERIE_ADD(name) add_##name##_family(table);
  AERIE_FOR_EACH_TYPE(AERIE_ADD)
#undef AERIE_ADD

  // Keys of any type.
  add_key_commands(table);
  add_expiry_commands(table);
  add_dump_commands(table);
  add_migrate_command(table, parts.migration_links);
  add_database_commands(table);
  add_rm_command(table, parts.access);

  add_sort_commands(table, Access::may_read_every_key);

  add_geo_commands(table);
  add_geo_search_commands(table);

  // Transactions and messages.
  add_transaction_commands(table, parts.transactions);
  add_pubsub_commands(table, parts.pubsub, parts.cluster.get());

  // Scripts.
  add_scripting_commands(table, parts.scripting);
  add_function_commands(table, parts.scripting);

  // Connections and the server.
  add_connection_commands(table, parts.access, parts.core.sessions, parts.clock, parts.cluster.get());
  add_client_commands(table, parts.core.sessions, parts.core.blocking, parts.pause);
  add_client_list_commands(table, parts.core.sessions, parts.access, parts.clock);
  add_tracking_commands(table, parts.tracking, parts.core.sessions);
  add_command_commands(table);
  add_debug_command(table, parts.debug_actions, parts.active_expiry);
  add_debug_actions_on_keys(parts.debug_actions);
  add_acl_commands(table, parts.access);
  add_command_log_commands(table, parts.command_log);
  add_latency_commands(table, parts.latency_monitor, parts.stalls);
  add_hotkeys_commands(table, parts.hot_keys, parts.cluster.get());
  add_monitor_command(table, parts.monitors);
  add_memory_commands(table, parts.memory_meter, parts.sliced_reports, parts.core.sessions, parts.info);
  add_module_command(table);
  add_config_commands(table, parts.config, parts.info);
  add_info_commands(table, parts.info);
  add_shutdown_command(table, parts.replication.shutdown_delay);

  // Persistence and replication.
  add_replication_commands(table, parts.debug_actions, parts.replication);
  add_persistence_commands(table, parts.persistence);
  add_debug_actions_on_files(parts.debug_actions, parts.persistence);
  add_cluster_commands(table, parts.debug_actions, parts.cluster.get());
}

}  // namespace

Core::Core(Config& config, eventloop::EventLoop& loop, Clock& clock, Disk disk)
    : sessions(clock),
      dataset(config.settings().databases, layout_for(config.settings()), clock.now(), propagator, counters),
      blocking(
          loop, dataset, sessions, counters,
          [this](Session& session, const Command& command, Arguments arguments) {
            engine.retry(session, command, arguments);
          },
          [this, &clock] {
            if (engine.is_running()) return;
            clock.refresh();
            dataset.set_time(clock.now());
            engine.settle();
          },
          std::bind_front(&Engine::count_wait, &engine)),
      engine({config.settings(), dataset, propagator, blocking}, commands, clock, counters),
      jobs(clock),
      subsystems(new Subsystems{*this, config, loop, clock, disk}) {
  store::heap::count_foreign(own_size);
  follow_encoding_limits(config, dataset);
  follow_collation(config);
  add_upkeep(jobs, *subsystems);
  add_memory_sources(*subsystems);
  add_commands(commands, *subsystems);
  start_access_control(*subsystems);
  add_keyspace_info(subsystems->info, dataset);
  add_command_statistics(subsystems->info, commands, counters, config.settings());
}

Core::~Core() { store::heap::count_foreign(-own_size); }

void Core::start(std::function<void()> on_ready) {
  subsystems->persistence.start([this, on_ready = std::move(on_ready)](const LoadResult& loaded) {
    subsystems->replication.resume_from(loaded);
    if (subsystems->cluster) subsystems->cluster->start();
    on_ready();
  });
}

void Core::cron() {
  subsystems->persistence.cron();
  subsystems->replication.cron();
  subsystems->migration_links.close_idle();
  subsystems->hot_keys.stop_if_due();
  store::heap::note_tick(subsystems->settings.maxmemory);
  jobs.start_those_with_work();
  subsystems->server_info.sample();
}

}  // namespace aerie
