#pragma once

#include "store/keyspace/type.h"

// Each family of commands adds its rows to the table, and is handed the subsystems that its handlers need.
namespace aerie {

class Access;
class ActiveExpiry;
class Blocking;
class Clock;
class CommandTable;
class PubSub;
class Tracking;
class Config;
struct DebugActions;
class HotKeys;
class Info;
class MigrationLinks;
class LatencyMonitor;
class MemoryMeter;
class Monitors;
class Pause;
class Persistence;
class Replication;
class Scripting;
class Sessions;
class ShutdownDelay;
class SlicedReports;
class Stalls;
class CommandLog;
class Transactions;

namespace cluster {
class Cluster;
}

// The commands of each type. They need nothing but their Call.
#define AERIE_DECLARE(name) void add_##name##_family(CommandTable& table);
AERIE_FOR_EACH_TYPE(AERIE_DECLARE)
#undef AERIE_DECLARE

// Keys of any type.
void add_key_commands(CommandTable& table);
void add_expiry_commands(CommandTable& table);
void add_dump_commands(CommandTable& table);
void add_migrate_command(CommandTable& table, MigrationLinks& links);
void add_database_commands(CommandTable& table);
void add_rm_command(CommandTable& table, Access& access);

void add_geo_commands(CommandTable& table);
void add_geo_search_commands(CommandTable& table);

// Transactions and messages.
void add_transaction_commands(CommandTable& table, Transactions& transactions);
void add_pubsub_commands(CommandTable& table, PubSub& hub, cluster::Cluster* cluster);
// After CLIENT has been added.
void add_tracking_commands(CommandTable& table, Tracking& tracking, const Sessions& sessions);

// Scripts.
void add_scripting_commands(CommandTable& table, Scripting& scripting);
void add_function_commands(CommandTable& table, Scripting& scripting);

// Connections and the server.
void add_connection_commands(CommandTable& table, Access& access, Sessions& sessions, const Clock& clock,
                             const cluster::Cluster* cluster);
void add_client_commands(CommandTable& table, const Sessions& sessions, Blocking& waiters, Pause& pauses);
void add_client_list_commands(CommandTable& table, const Sessions& sessions, const Access& access,
                              const Clock& clock);
void add_command_commands(CommandTable& table);
void add_debug_command(CommandTable& table, DebugActions& actions, ActiveExpiry& expiry);
void add_debug_actions_on_keys(DebugActions& actions);
void add_command_log_commands(CommandTable& table, CommandLog& command_log);
void add_latency_commands(CommandTable& table, LatencyMonitor& monitor, Stalls& stalls);
void add_hotkeys_commands(CommandTable& table, HotKeys& hot_keys, const cluster::Cluster* cluster);
void add_monitor_command(CommandTable& table, Monitors& monitors);
void add_memory_commands(CommandTable& table, MemoryMeter& meter, SlicedReports& reports,
                         const Sessions& sessions, const Info& info);
void add_module_command(CommandTable& table);
void add_acl_commands(CommandTable& table, Access& access);
void add_config_commands(CommandTable& table, Config& config, const Info& info);
void add_info_commands(CommandTable& table, const Info& info);
void add_shutdown_command(CommandTable& table, ShutdownDelay& shutdown);

// Persistence and replication.
void add_replication_commands(CommandTable& table, DebugActions& actions, Replication& replication);
void add_persistence_commands(CommandTable& table, Persistence& persistence);
void add_debug_actions_on_files(DebugActions& actions, Persistence& persistence);

// Wherever a cluster is handed over, it is null outside cluster mode.
void add_cluster_commands(CommandTable& table, DebugActions& actions, cluster::Cluster* cluster);

}  // namespace aerie
