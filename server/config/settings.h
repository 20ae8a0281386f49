#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/flags.h"
#include "base/units.h"
#include "store/keyspace/notify_class.h"

namespace aerie {

enum class LogVerbosity : std::uint8_t { debug, verbose, notice, warning, nothing };
enum class LogFormat : std::uint8_t { legacy, logfmt, json };
enum class LogTimestamps : std::uint8_t { legacy, iso8601, milliseconds };
enum class Supervised : std::uint8_t { upstart, systemd, automatic, no };
enum class Permission : std::uint8_t { no, yes, local };  // local: loopback and Unix-socket clients only
enum class AppendFsync : std::uint8_t { everysec, always, no };
enum class DisklessLoad : std::uint8_t { disabled, on_empty_db, swapdb, flushdb, flush_before_load };
enum class PropagationErrors : std::uint8_t { ignore, panic, panic_on_replicas };
enum class PubsubDefault : std::uint8_t { allchannels, resetchannels };
enum class TlsClientAuth : std::uint8_t { no, yes, optional };
enum class TlsClientUser : std::uint8_t { common_name, off };
enum class EndpointType : std::uint8_t { ip, hostname, unknown };

// What CLUSTER SLOT-STATS has beside the number of keys.
enum class SlotMetric : std::uint8_t {
  none = 0,
  cpu = 1 << 0,
  network = 1 << 1,
  memory = 1 << 2,
  all = cpu | network | memory
};
void is_bit_set(SlotMetric);

enum class ShutdownFlag : std::uint8_t {
  none = 0,
  save = 1 << 0,
  nosave = 1 << 1,
  now = 1 << 2,
  force = 1 << 3,
  safe = 1 << 4,
  failover = 1 << 5,
};
void is_bit_set(ShutdownFlag);
enum class MaxmemoryPolicy : std::uint8_t {
  volatile_lru,
  volatile_lfu,
  volatile_random,
  volatile_ttl,
  volatile_lrm,
  allkeys_lru,
  allkeys_lfu,
  allkeys_random,
  allkeys_lrm,
  noeviction,
};

struct BindAddress {
  std::string host;       // without the '-'; "*" is every IPv4 address and "::*" every IPv6 address
  bool optional = false;  // written with a leading '-': skipped where the machine lacks it
  bool operator==(const BindAddress&) const = default;
};

struct HostAndPort {
  std::string host;
  int port = 0;
  auto operator<=>(const HostAndPort&) const = default;
};

// Save once `changes` writes are unsaved and the last save is `after` old.
struct SaveRule {
  std::chrono::seconds after{0};
  std::int64_t changes = 0;
  bool operator==(const SaveRule&) const = default;
};

// Zero switches a limit off.
struct OutputLimit {
  ByteCount hard = 0;
  ByteCount soft = 0;
  std::chrono::seconds soft_duration{0};
  bool operator==(const OutputLimit&) const = default;
};

struct OutputLimits {
  OutputLimit normal;
  OutputLimit replica{256 * mebibyte, 64 * mebibyte, std::chrono::seconds{60}};
  OutputLimit pubsub{32 * mebibyte, 8 * mebibyte, std::chrono::seconds{60}};
  bool operator==(const OutputLimits&) const = default;
};

struct BytesOrPercent {
  std::uint64_t amount = 0;
  bool is_percent = false;
  constexpr ByteCount of(ByteCount whole) const { return is_percent ? whole / 100 * amount : amount; }
  bool operator==(const BytesOrPercent&) const = default;
};

struct CommandRename {
  std::string from;
  std::string to;      // empty removes the command
  std::string origin;  // for messages: the file and the line
};

// The current value of every setting that has an effect, under its redis.conf name. Subsystems keep a const
// reference and read it when they need it; only Config writes. redis.conf.example explains each.
struct Settings {
  // Network.
  std::vector<BindAddress> bind{{"*", false}, {"::*", true}};
  std::string bind_source_addr;
  int port = 6379;  // 0: no TCP
  std::string unixsocket;
  unsigned unixsocketperm = 0;
  std::string unixsocketgroup;
  int tcp_backlog = 511;
  std::chrono::seconds tcp_keepalive{300};
  std::chrono::seconds timeout{0};
  bool protected_mode = true;
  std::uint32_t maxclients = 10000;
  std::uint32_t max_new_connections_per_cycle = 10;
  std::string event_backend;  // empty: the best that the system has

  // Limits on one client.
  ByteCount proto_max_bulk_len = 512 * mebibyte;
  ByteCount client_query_buffer_limit = gibibyte;
  OutputLimits client_output_buffer_limit;
  BytesOrPercent maxmemory_clients;  // a percentage is of maxmemory

  // The process.
  bool daemonize = false;
  Supervised supervised = Supervised::no;
  std::string pidfile;
  LogVerbosity loglevel = LogVerbosity::notice;
  std::string logfile;  // empty: standard output
  LogFormat log_format = LogFormat::legacy;
  LogTimestamps log_timestamp_format = LogTimestamps::legacy;
  bool syslog_enabled = false;
  std::string syslog_ident = "redis";
  int syslog_facility = 16 << 3;  // as openlog takes it: LOG_LOCAL0
  bool crash_log_enabled = true;
  bool hide_user_data_from_log = false;
  std::string availability_zone;
  int databases = 16;
  int hz = 10;  // 1 to 500
  ShutdownFlag shutdown_on_sigint = ShutdownFlag::none;
  ShutdownFlag shutdown_on_sigterm = ShutdownFlag::none;
  std::chrono::seconds shutdown_timeout{10};

  // Access.
  std::string requirepass;  // empty: none
  std::string aclfile;
  std::vector<std::vector<std::string>> user;       // at the start: each one's name, then its rules
  std::map<std::string, std::string> user_origins;  // for messages: the file and the line of each
  PubsubDefault acl_pubsub_default = PubsubDefault::resetchannels;
  std::size_t acllog_max_len = 128;
  std::vector<CommandRename> rename_command;
  Permission enable_debug_command = Permission::no;
  Permission enable_protected_configs = Permission::no;

  // TLS.
  int tls_port = 0;
  std::string tls_cert_file;
  std::string tls_key_file;
  std::string tls_key_file_pass;
  std::string tls_client_cert_file;
  std::string tls_client_key_file;
  std::string tls_client_key_file_pass;
  std::string tls_dh_params_file;
  std::string tls_ca_cert_file;
  std::string tls_ca_cert_dir;
  TlsClientAuth tls_auth_clients = TlsClientAuth::yes;
  TlsClientUser tls_auth_clients_user = TlsClientUser::off;
  bool tls_replication = false;
  bool tls_cluster = false;
  std::string tls_protocols;
  std::string tls_ciphers;
  std::string tls_ciphersuites;
  bool tls_prefer_server_ciphers = false;
  bool tls_session_caching = true;
  int tls_session_cache_size = 20 * 1024;
  std::chrono::seconds tls_session_cache_timeout{300};
  std::uint32_t max_new_tls_connections_per_cycle = 1;

  // Memory.
  ByteCount maxmemory = 0;  // 0: no limit
  MaxmemoryPolicy maxmemory_policy = MaxmemoryPolicy::noeviction;
  int maxmemory_samples = 5;
  int maxmemory_eviction_tenacity = 10;
  int lfu_log_factor = 10;
  std::chrono::minutes lfu_decay_time{1};
  bool value_compression = false;
  bool huge_pages = true;

  // Encodings.
  std::size_t hash_max_listpack_entries = 512;
  ByteCount hash_max_listpack_value = 64;
  int list_max_listpack_size = -2;  // a count of items, or -1 to -5 for 4 to 64 KB
  int list_compress_depth = 0;
  std::size_t set_max_intset_entries = 512;
  std::size_t set_max_listpack_entries = 128;
  ByteCount set_max_listpack_value = 64;
  std::size_t zset_max_listpack_entries = 128;
  ByteCount zset_max_listpack_value = 64;
  ByteCount hll_sparse_max_bytes = 3000;
  double bf_error_rate = 0.01;
  std::int64_t bf_initial_size = 100;
  std::int64_t bf_expansion_factor = 2;
  std::int64_t cf_initial_size = 1024;
  std::int64_t cf_bucket_size = 2;
  std::int64_t cf_max_iterations = 20;
  std::int64_t cf_expansion_factor = 1;
  std::int64_t cf_max_expansions = 32;
  ByteCount stream_node_max_bytes = 4096;
  std::size_t stream_node_max_entries = 100;
  std::chrono::seconds stream_idmp_duration{100};
  std::size_t stream_idmp_maxsize = 100;

  // Notifications, tracking, scripts and sorting.
  NotifyClass notify_keyspace_events = NotifyClass::none;
  std::size_t tracking_table_max_keys = 1'000'000;
  std::chrono::milliseconds busy_reply_threshold{5000};
  std::string locale_collate;

  // Snapshots.
  std::string dir = ".";  // Config makes it the working directory, and then keeps it absolute
  std::vector<SaveRule> save{
      {std::chrono::hours{1}, 1}, {std::chrono::minutes{5}, 100}, {std::chrono::minutes{1}, 10000}};
  std::string dbfilename = "dump.rdb";  // empty: none is loaded, and none can be saved
  bool stop_writes_on_bgsave_error = true;
  bool rdbcompression = true;
  bool rdbchecksum = true;
  bool rdb_save_incremental_fsync = true;
  ByteCount snapshot_memory_limit = 0;  // 0: chosen from the size of the data

  // The append-only file.
  bool appendonly = false;
  std::string appendfilename = "appendonly.aof";
  std::string appenddirname = "appendonlydir";
  AppendFsync appendfsync = AppendFsync::everysec;
  bool no_appendfsync_on_rewrite = false;
  int auto_aof_rewrite_percentage = 100;
  ByteCount auto_aof_rewrite_min_size = 64 * mebibyte;
  bool aof_load_truncated = true;
  ByteCount aof_load_corrupt_tail_max_size = 0;
  bool aof_timestamp_enabled = false;
  bool aof_rewrite_incremental_fsync = true;

  // Replication, as a replica.
  std::optional<HostAndPort> replicaof;  // at the start: from then on, ask ReplicaRole
  std::string masteruser;
  std::string masterauth;
  bool replica_read_only = true;
  bool replica_serve_stale_data = true;
  bool replica_ignore_maxmemory = true;
  bool replica_ignore_disk_write_errors = false;
  bool replica_announced = true;
  std::string replica_announce_ip;
  int replica_announce_port = 0;
  int replica_priority = 100;
  DisklessLoad repl_diskless_load = DisklessLoad::disabled;
  PropagationErrors propagation_error_behavior = PropagationErrors::ignore;

  // Replication, as a primary.
  std::chrono::seconds repl_timeout{60};
  std::chrono::seconds repl_ping_replica_period{10};
  ByteCount repl_backlog_size = mebibyte;
  std::chrono::seconds repl_backlog_ttl{3600};
  bool repl_disable_tcp_nodelay = false;
  bool repl_diskless_sync = true;
  int min_replicas_to_write = 0;
  std::chrono::seconds min_replicas_max_lag{10};

  // Cluster.
  bool cluster_enabled = false;
  std::string cluster_config_file = "nodes.conf";
  int cluster_port = 0;  // 0: the clients' port plus 10000
  std::chrono::milliseconds cluster_node_timeout{15000};
  std::chrono::milliseconds cluster_ping_interval{0};  // 0: half of the node timeout
  int cluster_replica_validity_factor = 10;
  bool cluster_replica_no_failover = false;
  bool cluster_allow_replica_migration = true;
  int cluster_migration_barrier = 1;
  bool cluster_require_full_coverage = true;
  bool cluster_allow_reads_when_down = false;
  bool cluster_allow_pubsubshard_when_down = true;
  std::string cluster_announce_ip;
  int cluster_announce_port = 0;
  int cluster_announce_tls_port = 0;
  int cluster_announce_bus_port = 0;
  std::string cluster_announce_hostname;
  std::string cluster_announce_human_nodename;
  EndpointType cluster_preferred_endpoint_type = EndpointType::ip;
  ByteCount cluster_link_sendbuf_limit = 0;  // 0: no limit
  SlotMetric cluster_slot_stats_enabled = SlotMetric::none;
  int cluster_compatibility_sample_ratio = 0;
  ByteCount cluster_slot_migration_handoff_max_lag_bytes = mebibyte;
  std::chrono::milliseconds cluster_slot_migration_write_pause_timeout{10000};
  std::chrono::milliseconds cluster_slot_migration_sync_buffer_drain_timeout{60000};
  std::size_t cluster_slot_migration_max_archived_tasks = 32;

  // For tests: the least time that saving or loading takes for each key.
  std::chrono::microseconds rdb_key_save_delay{0};
  std::chrono::microseconds key_load_delay{0};

  // Monitoring.
  std::chrono::microseconds slowlog_log_slower_than{10000};  // negative: off
  std::size_t slowlog_max_len = 128;
  std::size_t slowlog_entry_max_argc = 32;
  ByteCount slowlog_entry_max_string_len = 128;
  std::int64_t commandlog_request_larger_than = mebibyte;  // negative: off
  std::int64_t commandlog_reply_larger_than = mebibyte;    // negative: off
  std::size_t commandlog_large_request_max_len = 128;
  std::size_t commandlog_large_reply_max_len = 128;
  std::chrono::milliseconds latency_monitor_threshold{0};  // 0: off
  bool latency_tracking = true;
  std::vector<double> latency_tracking_info_percentiles{50, 99, 99.9};
  int metrics_port = 0;  // 0: no HTTP
  std::vector<BindAddress> metrics_bind{{"127.0.0.1", false}, {"::1", true}};
};

}  // namespace aerie
