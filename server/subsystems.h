#pragma once

#include "server/acl/access.h"
#include "server/cluster/cluster.h"
#include "server/cluster/compatibility_sampler.h"
#include "server/commands/admin/debug.h"
#include "server/core.h"
#include "server/engine/pause.h"
#include "server/engine/shutdown.h"
#include "server/messaging/notifications.h"
#include "server/messaging/pubsub.h"
#include "server/messaging/tracking.h"
#include "server/metrics/sources.h"
#include "server/monitoring/command_log.h"
#include "server/monitoring/hot_keys.h"
#include "server/monitoring/loop_meter.h"
#include "server/monitoring/monitors.h"
#include "server/monitoring/server_info.h"
#include "server/monitoring/sliced_reports.h"
#include "server/net/migration_links.h"
#include "server/net/tls_contexts.h"
#include "server/persistence/persistence.h"
#include "server/replication/replication.h"
#include "server/scripting/scripting.h"
#include "server/session/client_info.h"
#include "server/transactions/transactions.h"
#include "server/upkeep/active_expiry.h"
#include "server/upkeep/compaction.h"
#include "server/upkeep/eviction.h"
#include "server/upkeep/lazy_free.h"
#include "server/upkeep/value_compression.h"

namespace aerie {

// Made in this order, each from what comes before it.
struct Core::Subsystems {
  Core& core;
  Config& config;
  eventloop::EventLoop& loop;
  Clock& clock;
  Disk disk;
  const Settings& settings = config.settings();

  Info info{};
  DebugActions debug_actions{};
  Pause pause{loop, clock, core.engine, core.dataset, core.sessions};
  MemoryMeter memory_meter{core.dataset, core.sessions, clock};
  ServerInfo server_info{
      info, {config, loop, clock, core.counters, core.sessions, core.blocking, pause, memory_meter}};
  Stalls stalls{settings, core.engine, core.dataset, clock, core.counters, info};
  LoopMeter loop_meter{settings, clock, core.counters, core.commands, stalls, info};
  HotKeys hot_keys{core.engine, clock, info};
  SlicedReports sliced_reports{core.jobs, core.blocking};
  LatencyMonitor latency_monitor{settings, clock};
  CommandLog command_log{config, core.engine, clock, latency_monitor, info};
  Monitors monitors{core.engine, core.sessions, core.blocking, clock};
  Shutdown shutdown{loop};
  TlsContexts tls{config};
  MigrationLinks migration_links{config, tls, clock, info};

  PubSub pubsub{core.sessions, core.engine.gates, info};
  Notifications notifications{config, core.dataset, pubsub};
  Tracking tracking{settings, core.dataset, core.engine, core.sessions, info};
  Access access{{config, core.engine, core.sessions, pubsub, clock}, info};

  ActiveExpiry active_expiry{core.dataset, core.engine, clock, core.counters};
  LazyFree lazy_free{};
  MemoryPurge memory_purge{};
  Compaction compaction{settings, core.dataset};
  ValueCompression value_compression{config, core.dataset, core.jobs, loop, clock, info};
  Eviction eviction{config, core.dataset, core.engine, core.sessions, core.jobs, clock, value_compression};
  Transactions transactions{core.engine, core.dataset, core.sessions, core.counters, settings, info};
  Scripting scripting{{core.engine, core.propagator, core.sessions, loop, clock, settings, shutdown}, info};
  Persistence persistence{{settings, disk, clock, core.sessions, core.propagator, core.dataset, core.engine,
                           core.jobs, scripting, value_compression},
                          config,
                          shutdown,
                          info};
  Replication replication{
      {config, settings, loop, clock, core.counters, core.sessions, core.propagator, core.dataset,
       core.blocking, core.engine, pause, shutdown, tls, scripting, persistence},
      info};

  // Null outside cluster mode.
  std::unique_ptr<cluster::Cluster> cluster{
      settings.cluster_enabled
          ? std::make_unique<cluster::Cluster>(
                cluster::Parts{config, settings, loop, clock, core.counters, core.sessions, core.propagator,
                               core.dataset, core.blocking, core.engine, pause, shutdown, tls, pubsub,
                               scripting, persistence, replication},
                info)
          : nullptr};
  cluster::CompatibilitySampler compatibility_sampler{config, core.engine, info};

  metrics::Sources metrics_sources() const {
    return {config,        settings,          clock,       core.counters, core.dataset,
            core.commands, core.engine.gates, info,        loop_meter,    latency_monitor,
            command_log,   persistence,       replication, cluster.get()};
  }
};

}  // namespace aerie
