// The fields of INFO that redis_exporter passes on, under the names and types that it gives them.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/numbers.h"
#include "server/cluster/cluster_info.h"
#include "server/metrics/scrape.h"

namespace aerie::metrics {
namespace {

using enum Metric::Type;

struct Row {
  std::string_view field;
  // After "redis_". Empty if it is the field's.
  std::string_view name;
  Metric::Type type = gauge;
};
using Rows = std::vector<Row>;

Rows server_rows() {
  return {{"uptime_in_seconds"}, {"process_id"}, {"hz"}, {"configured_hz"}, {"io_threads_active"}};
}

Rows client_rows() {
  return {{"connected_clients"},
          {"cluster_connections"},
          {"maxclients", "max_clients"},
          {"client_recent_max_input_buffer", "client_recent_max_input_buffer_bytes"},
          {"client_recent_max_output_buffer", "client_recent_max_output_buffer_bytes"},
          {"blocked_clients"},
          {"clients_in_timeout_table"},
          {"total_blocking_keys"},
          {"total_blocking_keys_on_nokey"},
          {"pubsub_clients"},
          {"tracking_clients"},
          {"watching_clients"},
          {"total_watched_keys"}};
}

Rows memory_rows() {
  return {{"used_memory", "memory_used_bytes"},
          {"used_memory_rss", "memory_used_rss_bytes"},
          {"used_memory_peak", "memory_used_peak_bytes"},
          {"used_memory_overhead", "memory_used_overhead_bytes"},
          {"used_memory_startup", "memory_used_startup_bytes"},
          {"used_memory_dataset", "memory_used_dataset_bytes"},
          {"total_system_memory", "total_system_memory_bytes"},
          {"maxmemory", "memory_max_bytes"},
          {"allocator_allocated", "allocator_allocated_bytes"},
          {"allocator_active", "allocator_active_bytes"},
          {"allocator_resident", "allocator_resident_bytes"},
          {"allocator_frag_ratio"},
          {"allocator_frag_bytes"},
          {"allocator_rss_ratio"},
          {"allocator_rss_bytes"},
          {"mem_fragmentation_ratio"},
          {"mem_fragmentation_bytes"},
          {"mem_not_counted_for_evict", "mem_not_counted_for_eviction_bytes"},
          {"mem_clients_slaves"},
          {"mem_clients_normal"},
          {"mem_cluster_links", "mem_cluster_links_bytes"},
          {"mem_overhead_db_hashtable_rehashing", "mem_overhead_db_hashtable_rehashing_bytes"},
          {"mem_aof_buffer", "mem_aof_buffer_bytes"},
          {"mem_replication_backlog", "mem_replication_backlog_bytes"},
          {"mem_total_replication_buffers", "mem_total_replication_buffers_bytes"},
          {"used_memory_lua", "memory_used_lua_bytes"},
          {"used_memory_scripts", "memory_used_scripts_bytes"},
          {"used_memory_scripts_eval", "memory_used_scripts_eval_bytes"},
          {"used_memory_functions", "memory_used_functions_bytes"},
          {"used_memory_vm_eval", "memory_used_vm_eval_bytes"},
          {"used_memory_vm_functions", "memory_used_vm_functions_bytes"},
          {"used_memory_vm_total", "memory_used_vm_total"},
          {"number_of_cached_scripts"},
          {"number_of_functions"},
          {"number_of_libraries"},
          {"active_defrag_running"},
          {"lazyfree_pending_objects"},
          {"lazyfreed_objects"}};
}

Rows persistence_rows() {
  return {{"loading", "loading_dump_file"},
          {"async_loading"},
          {"rdb_last_load_keys_loaded", "rdb_last_load_loaded_keys"},
          {"rdb_last_load_keys_expired", "rdb_last_load_expired_keys"},
          {"rdb_changes_since_last_save"},
          {"rdb_bgsave_in_progress"},
          {"rdb_last_save_time", "rdb_last_save_timestamp_seconds"},
          {"rdb_last_bgsave_status"},
          {"rdb_last_bgsave_time_sec", "rdb_last_bgsave_duration_sec"},
          {"rdb_current_bgsave_time_sec", "rdb_current_bgsave_duration_sec"},
          {"rdb_saves", "rdb_saves_total"},
          {"rdb_last_cow_size", "rdb_last_cow_size_bytes"},
          {"aof_enabled"},
          {"aof_rewrite_in_progress"},
          {"aof_rewrite_scheduled"},
          {"aof_last_rewrite_time_sec", "aof_last_rewrite_duration_sec"},
          {"aof_current_rewrite_time_sec", "aof_current_rewrite_duration_sec"},
          {"aof_last_bgrewrite_status"},
          {"aof_last_write_status"},
          {"aof_last_cow_size", "aof_last_cow_size_bytes"},
          {"aof_current_size", "aof_current_size_bytes"},
          {"aof_base_size", "aof_base_size_bytes"},
          {"aof_pending_rewrite"},
          {"aof_buffer_length"},
          {"aof_pending_bio_fsync"},
          {"aof_delayed_fsync"},
          {"module_fork_in_progress"},
          {"module_fork_last_cow_size"}};
}

Rows stats_rows() {
  return {
      {"total_connections_received", "connections_received_total", counter},
      {"rejected_connections", "rejected_connections_total", counter},
      {"total_commands_processed", "commands_processed_total", counter},
      {"total_net_input_bytes", "net_input_bytes_total", counter},
      {"total_net_output_bytes", "net_output_bytes_total", counter},
      {"total_net_repl_input_bytes", "net_repl_input_bytes_total", counter},
      {"total_net_repl_output_bytes", "net_repl_output_bytes_total", counter},
      {"total_reads_processed", "", counter},
      {"total_writes_processed", "", counter},
      {"io_threaded_reads_processed", "", counter},
      {"io_threaded_writes_processed", "", counter},
      {"expired_keys", "expired_keys_total", counter},
      {"expired_subkeys", "expired_subkeys_total", counter},
      {"expire_cycle_cpu_milliseconds", "expire_cycle_cpu_time_ms_total", counter},
      {"evicted_keys", "evicted_keys_total", counter},
      {"evicted_clients", "evicted_clients_total", counter},
      {"evicted_scripts", "evicted_scripts_total", counter},
      {"total_eviction_exceeded_time", "eviction_exceeded_time_ms_total", counter},
      {"current_eviction_exceeded_time", "current_eviction_exceeded_time_ms"},
      {"keyspace_hits", "keyspace_hits_total", counter},
      {"keyspace_misses", "keyspace_misses_total", counter},
      {"total_error_replies", "", counter},
      {"unexpected_error_replies", "", counter},
      {"client_query_buffer_limit_disconnections", "client_query_buffer_limit_disconnections_total", counter},
      {"client_output_buffer_limit_disconnections", "client_output_buffer_limit_disconnections_total",
       counter},
      {"acl_access_denied_auth", "acl_access_denied_auth_total", counter},
      {"acl_access_denied_cmd", "acl_access_denied_cmd_total", counter},
      {"acl_access_denied_key", "acl_access_denied_key_total", counter},
      {"acl_access_denied_channel", "acl_access_denied_channel_total", counter},
      {"eventloop_cycles", "eventloop_cycles_total", counter},
      {"eventloop_duration_sum", "eventloop_duration_sum_usec_total", counter},
      {"eventloop_duration_cmd_sum", "eventloop_duration_cmd_sum_usec_total", counter},
      {"instantaneous_eventloop_cycles_per_sec"},
      {"instantaneous_eventloop_duration_usec"},
      // Zero in any unit, since nothing forks.
      {"latest_fork_usec", "latest_fork_seconds"},
      {"migrate_cached_sockets", "migrate_cached_sockets_total"},
      {"pubsub_channels"},
      {"pubsub_patterns"},
      {"pubsubshard_channels"},
      {"tracking_total_keys"},
      {"tracking_total_items"},
      {"tracking_total_prefixes"},
      {"sync_full", "replica_resyncs_full"},
      {"sync_partial_ok", "replica_partial_resync_accepted"},
      {"sync_partial_err", "replica_partial_resync_denied"},
      {"slave_expires_tracked_keys"},
      {"cluster_incompatible_ops"}};
}

Rows replication_rows() {
  return {{"connected_slaves"},
          {"slave_priority"},
          {"master_repl_offset"},
          {"second_repl_offset"},
          {"repl_backlog_active", "repl_backlog_is_active"},
          {"repl_backlog_size", "replication_backlog_bytes"},
          {"repl_backlog_first_byte_offset"},
          {"repl_backlog_histlen", "repl_backlog_history_bytes"}};
}

Rows cpu_rows() {
  return {{"used_cpu_sys", "cpu_sys_seconds_total", counter},
          {"used_cpu_user", "cpu_user_seconds_total", counter},
          {"used_cpu_sys_children", "cpu_sys_children_seconds_total", counter},
          {"used_cpu_user_children", "cpu_user_children_seconds_total", counter},
          {"used_cpu_sys_main_thread", "cpu_sys_main_thread_seconds_total", counter},
          {"used_cpu_user_main_thread", "cpu_user_main_thread_seconds_total", counter}};
}

std::optional<double> number_in(std::string_view value) {
  if (value == "ok") return 1;
  if (value == "err" || value == "fail") return 0;
  return parse_double(value);
}

// Some fields are there only at times, such as with an AOF.
void write_row(Exposition& text, const Row& row, std::string_view value, std::string_view command) {
  const std::optional<double> number = number_in(value);
  if (!number) return;
  const std::string name = std::string("redis_").append(row.name.empty() ? row.field : row.name);
  const std::string help = std::string(row.field).append(" of ").append(command).append(".");
  text.add({name, row.type, help}, *number);
}

void write_cluster_info(Exposition& text, const cluster::Cluster& cluster) {
  const InfoFields fields = cluster_info(cluster);
  for (const auto& [field, value] : fields.all()) {
    if (!field.starts_with("cluster_")) continue;
    std::string name = field;
    std::ranges::replace(name, '-', '_');
    if (field == "cluster_stats_messages_sent") name = "cluster_messages_sent_total";
    if (field == "cluster_stats_messages_received") name = "cluster_messages_received_total";
    write_row(text, {field, name}, value, "CLUSTER INFO");
  }
}

}  // namespace

void add_info_collectors(Collectors& collectors, const Sources& from) {
  const auto add = [&](InfoSection section, Rows rows) {
    collectors.push_back({[&from, section, rows = std::move(rows)](Exposition& text, std::size_t) {
      const InfoFields fields = from.info.fields(section);
      for (const Row& row : rows) write_row(text, row, fields.get(row.field), "INFO");
    }});
  };
  add(InfoSection::server, server_rows());
  add(InfoSection::clients, client_rows());
  add(InfoSection::memory, memory_rows());
  add(InfoSection::persistence, persistence_rows());
  add(InfoSection::stats, stats_rows());
  add(InfoSection::replication, replication_rows());
  add(InfoSection::cpu, cpu_rows());
  add(InfoSection::cluster, {{"cluster_enabled"}});
  if (from.cluster)
    collectors.push_back(
        {[&from](Exposition& text, std::size_t) { write_cluster_info(text, *from.cluster); }});
}

}  // namespace aerie::metrics
