// The settings of cluster mode. What a node announces goes into other nodes' files and replies, so its
// characters are checked here.
#include "server/config/config_error.h"
#include "server/config/node_names.h"
#include "server/config/setting_row.h"

namespace aerie {
namespace {

using namespace syntax;

struct ConfigFileName : Text {
  static std::string parse(std::string_view word) {
    if (word.empty()) throw ConfigError("cluster-config-file can't be empty");
    return CText::parse(word);
  }
};

struct Hostname : Text {
  static std::string parse(std::string_view word) {
    if (word.size() > longest_hostname) throw ConfigError("Hostnames must be less than 256 characters");
    if (!is_hostname(word))
      throw ConfigError("Hostnames may only contain alphanumeric characters, hyphens or dots");
    return std::string(word);
  }
};

struct AnnouncedIp : Text {
  static std::string parse(std::string_view word) {
    if (word.size() > longest_node_ip)
      throw ConfigError("cluster-announce-ip must be less than 46 characters");
    return is_node_ip(word) ? std::string(word) : Hostname::parse(word);
  }
};

struct NodeName : Text {
  static std::string parse(std::string_view word) {
    if (!is_node_name(word)) throw ConfigError("Announced human node name contained invalid character");
    return std::string(word);
  }
};

struct SlotMetrics {
  static Choice names() { return {{"cpu", "net", "mem", "yes", "no"}}; }

  static SlotMetric parse(Words words) {
    constexpr std::array meanings{SlotMetric::cpu, SlotMetric::network, SlotMetric::memory, SlotMetric::all,
                                  SlotMetric::none};
    if (words.empty()) names().parse("");
    SlotMetric metrics = SlotMetric::none;
    for (const std::string& word : words) metrics |= meanings.at(names().parse(word));
    return metrics;
  }

  static std::string show(SlotMetric metrics) {
    if (metrics == SlotMetric::all) return "yes";
    std::string text;
    for (std::size_t bit = 0; bit < 3; ++bit) {
      if (has(metrics, static_cast<SlotMetric>(1 << bit)))
        text += (text.empty() ? "" : " ") + names().show(bit);
    }
    return text.empty() ? "no" : text;
  }
};

}  // namespace

std::vector<SettingRow> cluster_rows() {
  using enum SettingRow::Status;
  using enum SettingRow::Trait;
  using S = Settings;
  return {
      {"cluster-enabled", in_effect, member(&S::cluster_enabled, YesNo{}), immutable},
      {"cluster-config-file", in_effect, member(&S::cluster_config_file, ConfigFileName{}), immutable},
      {"cluster-port", in_effect, member(&S::cluster_port, Integer{0, 65535}), immutable},
      {"cluster-node-timeout", in_effect, member(&S::cluster_node_timeout, Integer{0, long_max})},
      {"cluster-ping-interval", in_effect, member(&S::cluster_ping_interval, Integer{0, long_max}), hidden},
      {"cluster-replica-validity-factor", in_effect, member(&S::cluster_replica_validity_factor, Integer{}),
       ordinary, "cluster-slave-validity-factor"},
      {"cluster-replica-no-failover", in_effect, member(&S::cluster_replica_no_failover, YesNo{}), ordinary,
       "cluster-slave-no-failover"},
      {"cluster-allow-replica-migration", in_effect, member(&S::cluster_allow_replica_migration, YesNo{})},
      {"cluster-migration-barrier", in_effect, member(&S::cluster_migration_barrier, Integer{})},
      {"cluster-require-full-coverage", in_effect, member(&S::cluster_require_full_coverage, YesNo{})},
      {"cluster-allow-reads-when-down", in_effect, member(&S::cluster_allow_reads_when_down, YesNo{})},
      {"cluster-allow-pubsubshard-when-down", in_effect,
       member(&S::cluster_allow_pubsubshard_when_down, YesNo{})},
      {"cluster-announce-ip", in_effect, member(&S::cluster_announce_ip, AnnouncedIp{})},
      {"cluster-announce-port", in_effect, member(&S::cluster_announce_port, Integer{0, 65535})},
      {"cluster-announce-tls-port", in_effect, member(&S::cluster_announce_tls_port, Integer{0, 65535})},
      {"cluster-announce-bus-port", in_effect, member(&S::cluster_announce_bus_port, Integer{0, 65535})},
      {"cluster-announce-hostname", in_effect, member(&S::cluster_announce_hostname, Hostname{})},
      {"cluster-announce-human-nodename", in_effect, member(&S::cluster_announce_human_nodename, NodeName{})},
      {"cluster-preferred-endpoint-type", in_effect,
       member(&S::cluster_preferred_endpoint_type, Choice{{"ip", "hostname", "unknown-endpoint"}})},
      {"cluster-link-sendbuf-limit", in_effect, member(&S::cluster_link_sendbuf_limit, Bytes{})},
      {"cluster-slot-stats-enabled", in_effect, member(&S::cluster_slot_stats_enabled, SlotMetrics{})},
      {"cluster-compatibility-sample-ratio", in_effect,
       member(&S::cluster_compatibility_sample_ratio, Integer{0, 100})},
      {"cluster-slot-migration-handoff-max-lag-bytes", in_effect,
       member(&S::cluster_slot_migration_handoff_max_lag_bytes, Bytes{})},
      {"cluster-slot-migration-write-pause-timeout", in_effect,
       member(&S::cluster_slot_migration_write_pause_timeout, Integer{0, long_max})},
      {"cluster-slot-migration-sync-buffer-drain-timeout", in_effect,
       member(&S::cluster_slot_migration_sync_buffer_drain_timeout, Integer{0, long_max}), hidden},
      {"cluster-slot-migration-max-archived-tasks", in_effect,
       member(&S::cluster_slot_migration_max_archived_tasks, Integer{1}), hidden},
  };
}

}  // namespace aerie
