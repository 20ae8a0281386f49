// The settings that have a member in Settings, where their defaults are. A Choice lists its names in the
// order of the member's enumerators.
#include <algorithm>

#include "server/config/setting_row.h"

namespace aerie {
namespace {

using namespace syntax;
using enum SettingRow::Status;
using enum SettingRow::Trait;
using S = Settings;

SettingType save_rules() {
  SettingType type = member(&S::save, SaveRules{});
  type.accumulates = true;
  type.assign = [](SettingValues& values, const SettingRow&, Words words) {
    if (words.empty()) values.settings.save.clear();
    for (const SaveRule& rule : SaveRules::parse(words)) values.settings.save.push_back(rule);
  };
  return type;
}

SettingType output_limits() {
  const auto assign = [](SettingValues& values, const SettingRow&, Words words) {
    OutputLimits& limits = values.settings.client_output_buffer_limit;
    limits = ClassLimits::parse(words, limits);
  };
  const auto show = [](const SettingValues& values, const SettingRow&) {
    return ClassLimits::show(values.settings.client_output_buffer_limit);
  };
  return {.assign = assign, .show = show, .is_list = true};
}

SettingType primary() {
  SettingType type = member(&S::replicaof, Primary{});
  type.lines = [](const Settings& settings) -> SettingType::Lines {
    if (!settings.replicaof) return {std::vector<std::string>{"no", "one"}};
    return {{settings.replicaof->host, std::to_string(settings.replicaof->port)}};
  };
  return type;
}

// A later line for the same user replaces the earlier one.
SettingType users() {
  const auto assign = [](SettingValues& values, const SettingRow&, Words words) {
    if (words.empty()) wrong_number_of_arguments();
    std::erase_if(values.settings.user, [&](const auto& user) { return user[0] == words[0]; });
    values.settings.user.emplace_back(words.begin(), words.end());
  };
  const auto show = [](const SettingValues& values, const SettingRow&) {
    std::string text;
    for (const auto& user : values.settings.user) text += AnyWords::parse(user) + '\n';
    return text;
  };
  return {.assign = assign, .show = show, .lines = [](const Settings& settings) { return settings.user; }};
}

// Shows nothing, so that CONFIG REWRITE finds no change and leaves these lines alone.
SettingType command_renames() {
  const auto assign = [](SettingValues& values, const SettingRow&, Words words) {
    if (words.size() != 2) wrong_number_of_arguments();
    values.settings.rename_command.push_back({words[0], words[1]});
  };
  return {.assign = assign, .show = [](const SettingValues&, const SettingRow&) { return std::string(); }};
}

std::vector<SettingRow> network_rows() {
  return {
      {"bind", in_effect, member(&S::bind, BindList{})},
      {"bind-source-addr", in_effect, member(&S::bind_source_addr, CText{})},
      {"port", in_effect, member(&S::port, Integer{0, 65535})},
      {"unixsocket", in_effect, member(&S::unixsocket, CText{}), immutable},
      {"unixsocketperm", in_effect, member(&S::unixsocketperm, FileMode{}), immutable},
      {"tcp-backlog", in_effect, member(&S::tcp_backlog, Integer{}), immutable},
      {"tcp-keepalive", in_effect, member(&S::tcp_keepalive, Integer{})},
      {"timeout", in_effect, member(&S::timeout, Integer{})},
      {"protected-mode", in_effect, member(&S::protected_mode, YesNo{})},
      {"maxclients", in_effect, member(&S::maxclients, Integer{1, 4294967295})},
      {"max-new-connections-per-cycle", in_effect,
       member(&S::max_new_connections_per_cycle, Integer{1, 1000})},
      {"event-backend", in_effect, member(&S::event_backend, CText{}), immutable | hidden},
      {"proto-max-bulk-len", in_effect, member(&S::proto_max_bulk_len, Bytes{mebibyte})},
      {"client-query-buffer-limit", in_effect, member(&S::client_query_buffer_limit, Bytes{mebibyte})},
      {"client-output-buffer-limit", in_effect, output_limits()},
      {"maxmemory-clients", in_effect, member(&S::maxmemory_clients, BytesOrShare{})},
  };
}

std::vector<SettingRow> process_rows() {
  return {
      {"daemonize", in_effect, member(&S::daemonize, YesNo{}), immutable},
      {"supervised", in_effect, member(&S::supervised, Choice{{"upstart", "systemd", "auto", "no"}}),
       immutable},
      {"pidfile", in_effect, member(&S::pidfile, CText{}), immutable},
      {"dir", in_effect, member(&S::dir, CText{}), guarded},
      {"loglevel", in_effect,
       member(&S::loglevel, Choice{{"debug", "verbose", "notice", "warning", "nothing"}})},
      {"logfile", in_effect, member(&S::logfile, CText{}), immutable},
      {"syslog-enabled", in_effect, member(&S::syslog_enabled, YesNo{}), immutable},
      {"syslog-ident", in_effect, member(&S::syslog_ident, CText{}), immutable},
      {"syslog-facility", in_effect, member(&S::syslog_facility, SyslogFacility{}), immutable},
      {"crash-log-enabled", in_effect, member(&S::crash_log_enabled, YesNo{})},
      {"hide-user-data-from-log", in_effect, member(&S::hide_user_data_from_log, YesNo{})},
      {"databases", in_effect, member(&S::databases, Integer{1}), immutable},
      {"hz", in_effect, member(&S::hz, Hertz{})},
      {"shutdown-on-sigint", in_effect, member(&S::shutdown_on_sigint, ShutdownFlags{})},
      {"shutdown-on-sigterm", in_effect, member(&S::shutdown_on_sigterm, ShutdownFlags{})},
      {"shutdown-timeout", in_effect, member(&S::shutdown_timeout, Integer{})},
      {"slowlog-log-slower-than", in_effect, member(&S::slowlog_log_slower_than, Integer{-1, long_max}),
       ordinary, "", "commandlog-execution-slower-than"},
      {"slowlog-max-len", in_effect, member(&S::slowlog_max_len, Integer{0, long_max}), ordinary, "",
       "commandlog-slow-execution-max-len"},
      {"slowlog-entry-max-argc", in_effect, member(&S::slowlog_entry_max_argc, Integer{2})},
      {"slowlog-entry-max-string-len", in_effect, member(&S::slowlog_entry_max_string_len, Bytes{1})},
      {"latency-monitor-threshold", in_effect, member(&S::latency_monitor_threshold, Integer{0, long_max})},
      {"latency-tracking", in_effect, member(&S::latency_tracking, YesNo{})},
      {"latency-tracking-info-percentiles", in_effect,
       member(&S::latency_tracking_info_percentiles, Percentiles{})},
      {"metrics-port", in_effect, member(&S::metrics_port, Integer{0, 65535}), hidden},
      {"metrics-bind", in_effect, member(&S::metrics_bind, BindList{}), hidden},
  };
}

std::vector<SettingRow> access_rows() {
  return {
      {"requirepass", in_effect, member(&S::requirepass, Text{}), secret},
      {"rename-command", in_effect, command_renames(), file_only | secret},
      {"enable-debug-command", in_effect, member(&S::enable_debug_command, Choice{{"no", "yes", "local"}}),
       immutable},
      {"enable-protected-configs", in_effect,
       member(&S::enable_protected_configs, Choice{{"no", "yes", "local"}}), immutable},
      {"user", in_effect, users(), file_only | secret},
      {"aclfile", in_effect, member(&S::aclfile, CText{}), immutable},
      {"acl-pubsub-default", in_effect,
       member(&S::acl_pubsub_default, Choice{{"allchannels", "resetchannels"}})},
      {"acllog-max-len", in_effect, member(&S::acllog_max_len, Integer{0, long_max})},
  };
}

std::vector<SettingRow> tls_rows() {
  return {
      {"tls-port", in_effect, member(&S::tls_port, Integer{0, 65535})},
      {"tls-cert-file", in_effect, member(&S::tls_cert_file, CText{}), reread},
      {"tls-key-file", in_effect, member(&S::tls_key_file, CText{}), reread},
      {"tls-key-file-pass", in_effect, member(&S::tls_key_file_pass, CText{}), secret},
      {"tls-client-cert-file", in_effect, member(&S::tls_client_cert_file, CText{}), reread},
      {"tls-client-key-file", in_effect, member(&S::tls_client_key_file, CText{}), reread},
      {"tls-client-key-file-pass", in_effect, member(&S::tls_client_key_file_pass, CText{}), secret},
      {"tls-dh-params-file", in_effect, member(&S::tls_dh_params_file, CText{}), reread},
      {"tls-ca-cert-file", in_effect, member(&S::tls_ca_cert_file, CText{}), reread},
      {"tls-ca-cert-dir", in_effect, member(&S::tls_ca_cert_dir, CText{}), reread},
      {"tls-auth-clients", in_effect, member(&S::tls_auth_clients, Choice{{"no", "yes", "optional"}})},
      {"tls-auth-clients-user", in_effect, member(&S::tls_auth_clients_user, Choice{{"CN", "off"}})},
      {"tls-replication", in_effect, member(&S::tls_replication, YesNo{})},
      {"tls-cluster", in_effect, member(&S::tls_cluster, YesNo{})},
      {"tls-protocols", in_effect, member(&S::tls_protocols, CText{})},
      {"tls-ciphers", in_effect, member(&S::tls_ciphers, CText{})},
      {"tls-ciphersuites", in_effect, member(&S::tls_ciphersuites, CText{})},
      {"tls-prefer-server-ciphers", in_effect, member(&S::tls_prefer_server_ciphers, YesNo{})},
      {"tls-session-caching", in_effect, member(&S::tls_session_caching, YesNo{})},
      {"tls-session-cache-size", in_effect, member(&S::tls_session_cache_size, Integer{})},
      {"tls-session-cache-timeout", in_effect, member(&S::tls_session_cache_timeout, Integer{})},
      {"max-new-tls-connections-per-cycle", in_effect,
       member(&S::max_new_tls_connections_per_cycle, Integer{1, 1000})},
  };
}

std::vector<SettingRow> data_rows() {
  return {
      {"maxmemory", in_effect, member(&S::maxmemory, Bytes{0, std::numeric_limits<ByteCount>::max()})},
      {"maxmemory-policy", in_effect,
       member(&S::maxmemory_policy,
              Choice{{"volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl", "volatile-lrm",
                      "allkeys-lru", "allkeys-lfu", "allkeys-random", "allkeys-lrm", "noeviction"}})},
      {"maxmemory-samples", in_effect, member(&S::maxmemory_samples, Integer{1, 64})},
      {"maxmemory-eviction-tenacity", in_effect, member(&S::maxmemory_eviction_tenacity, Integer{0, 100})},
      {"lfu-log-factor", in_effect, member(&S::lfu_log_factor, Integer{})},
      {"lfu-decay-time", in_effect, member(&S::lfu_decay_time, Integer{})},
      {"value-compression", in_effect, member(&S::value_compression, YesNo{}), hidden},
      {"huge-pages", in_effect, member(&S::huge_pages, YesNo{}), immutable | hidden},
      {"hash-max-listpack-entries", in_effect, member(&S::hash_max_listpack_entries, Integer{0, long_max}),
       ordinary, "hash-max-ziplist-entries"},
      {"hash-max-listpack-value", in_effect, member(&S::hash_max_listpack_value, Bytes{}), ordinary,
       "hash-max-ziplist-value"},
      {"list-max-listpack-size", in_effect, member(&S::list_max_listpack_size, Integer{-int_max - 1}),
       ordinary, "list-max-ziplist-size"},
      {"list-compress-depth", in_effect, member(&S::list_compress_depth, Integer{})},
      {"set-max-intset-entries", in_effect, member(&S::set_max_intset_entries, Integer{0, long_max})},
      {"set-max-listpack-entries", in_effect, member(&S::set_max_listpack_entries, Integer{0, long_max})},
      {"set-max-listpack-value", in_effect, member(&S::set_max_listpack_value, Bytes{})},
      {"zset-max-listpack-entries", in_effect, member(&S::zset_max_listpack_entries, Integer{0, long_max}),
       ordinary, "zset-max-ziplist-entries"},
      {"zset-max-listpack-value", in_effect, member(&S::zset_max_listpack_value, Bytes{}), ordinary,
       "zset-max-ziplist-value"},
      {"hll-sparse-max-bytes", in_effect, member(&S::hll_sparse_max_bytes, Bytes{})},
      {"stream-node-max-bytes", in_effect, member(&S::stream_node_max_bytes, Bytes{})},
      {"stream-node-max-entries", in_effect, member(&S::stream_node_max_entries, Integer{0, long_max})},
      {"stream-idmp-duration", in_effect, member(&S::stream_idmp_duration, Integer{1, 86400})},
      {"stream-idmp-maxsize", in_effect, member(&S::stream_idmp_maxsize, Integer{1, 10000})},
      {"notify-keyspace-events", in_effect, member(&S::notify_keyspace_events, NotifyLetters{})},
      {"tracking-table-max-keys", in_effect, member(&S::tracking_table_max_keys, Integer{0, long_max})},
      {"busy-reply-threshold", in_effect, member(&S::busy_reply_threshold, Integer{0, long_max}), ordinary,
       "lua-time-limit"},
      {"locale-collate", in_effect, member(&S::locale_collate, Locale{})},
  };
}

std::vector<SettingRow> persistence_rows() {
  return {
      {"save", in_effect, save_rules()},
      {"rdb-key-save-delay", in_effect, member(&S::rdb_key_save_delay, Integer{-int_max - 1}), hidden},
      {"key-load-delay", in_effect, member(&S::key_load_delay, Integer{-int_max - 1}), hidden},
      {"dbfilename", in_effect,
       member(&S::dbfilename, FileName{.setting = "dbfilename", .may_be_empty = true}), guarded},
      {"stop-writes-on-bgsave-error", in_effect, member(&S::stop_writes_on_bgsave_error, YesNo{})},
      {"rdbcompression", in_effect, member(&S::rdbcompression, YesNo{})},
      {"rdbchecksum", in_effect, member(&S::rdbchecksum, YesNo{}), immutable},
      {"rdb-save-incremental-fsync", in_effect, member(&S::rdb_save_incremental_fsync, YesNo{})},
      {"snapshot-memory-limit", in_effect, member(&S::snapshot_memory_limit, Bytes{}), hidden},
      {"appendonly", in_effect, member(&S::appendonly, YesNo{})},
      {"appendfilename", in_effect, member(&S::appendfilename, FileName{"appendfilename"}), immutable},
      {"appenddirname", in_effect, member(&S::appenddirname, FileName{"appenddirname", "dirname"}),
       immutable},
      {"appendfsync", in_effect, member(&S::appendfsync, Choice{{"everysec", "always", "no"}})},
      {"no-appendfsync-on-rewrite", in_effect, member(&S::no_appendfsync_on_rewrite, YesNo{})},
      {"auto-aof-rewrite-percentage", in_effect, member(&S::auto_aof_rewrite_percentage, Integer{})},
      {"auto-aof-rewrite-min-size", in_effect, member(&S::auto_aof_rewrite_min_size, Bytes{})},
      {"aof-load-truncated", in_effect, member(&S::aof_load_truncated, YesNo{})},
      {"aof-load-corrupt-tail-max-size", in_effect, member(&S::aof_load_corrupt_tail_max_size, Bytes{})},
      {"aof-timestamp-enabled", in_effect, member(&S::aof_timestamp_enabled, YesNo{})},
      {"aof-rewrite-incremental-fsync", in_effect, member(&S::aof_rewrite_incremental_fsync, YesNo{})},
  };
}

std::vector<SettingRow> replication_rows() {
  return {
      {"replicaof", in_effect, primary(), immutable, "slaveof"},
      {"masteruser", in_effect, member(&S::masteruser, Text{}), secret, "", "primaryuser"},
      {"masterauth", in_effect, member(&S::masterauth, Text{}), secret, "", "primaryauth"},
      {"replica-read-only", in_effect, member(&S::replica_read_only, YesNo{}), ordinary, "slave-read-only"},
      {"replica-serve-stale-data", in_effect, member(&S::replica_serve_stale_data, YesNo{}), ordinary,
       "slave-serve-stale-data"},
      {"replica-ignore-maxmemory", in_effect, member(&S::replica_ignore_maxmemory, YesNo{}), ordinary,
       "slave-ignore-maxmemory"},
      {"replica-ignore-disk-write-errors", in_effect, member(&S::replica_ignore_disk_write_errors, YesNo{})},
      {"replica-announced", in_effect, member(&S::replica_announced, YesNo{})},
      {"replica-announce-ip", in_effect, member(&S::replica_announce_ip, CText{}), ordinary,
       "slave-announce-ip"},
      {"replica-announce-port", in_effect, member(&S::replica_announce_port, Integer{0, 65535}), ordinary,
       "slave-announce-port"},
      {"replica-priority", in_effect, member(&S::replica_priority, Integer{}), ordinary, "slave-priority"},
      {"repl-diskless-load", in_effect,
       member(&S::repl_diskless_load,
              Choice{{"disabled", "on-empty-db", "swapdb", "flushdb", "flush-before-load"}})},
      {"propagation-error-behavior", in_effect,
       member(&S::propagation_error_behavior, Choice{{"ignore", "panic", "panic-on-replicas"}})},
      {"repl-diskless-sync", in_effect, member(&S::repl_diskless_sync, YesNo{})},
      {"repl-timeout", in_effect, member(&S::repl_timeout, Integer{1})},
      {"repl-ping-replica-period", in_effect, member(&S::repl_ping_replica_period, Integer{1}), ordinary,
       "repl-ping-slave-period"},
      {"repl-backlog-size", in_effect, member(&S::repl_backlog_size, BacklogSize{})},
      {"repl-backlog-ttl", in_effect, member(&S::repl_backlog_ttl, Integer{0, long_max})},
      {"repl-disable-tcp-nodelay", in_effect, member(&S::repl_disable_tcp_nodelay, YesNo{})},
      {"min-replicas-to-write", in_effect, member(&S::min_replicas_to_write, Integer{}), ordinary,
       "min-slaves-to-write"},
      {"min-replicas-max-lag", in_effect, member(&S::min_replicas_max_lag, Integer{}), ordinary,
       "min-slaves-max-lag"},
  };
}

}  // namespace

std::vector<SettingRow> rows_with_members() {
  std::vector<SettingRow> rows;
  for (const auto& group : {network_rows(), process_rows(), access_rows(), tls_rows(), data_rows(),
                            persistence_rows(), replication_rows()}) {
    rows.insert(rows.end(), group.begin(), group.end());
  }
  return rows;
}

}  // namespace aerie
