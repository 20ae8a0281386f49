// redis_exporter's metrics of a replica's link, and of a primary's replicas.
#include <algorithm>
#include <array>
#include <set>
#include <string>

#include "base/numbers.h"
#include "server/metrics/scrape.h"
#include "server/replication/replication.h"

namespace aerie::metrics {
namespace {

using enum Metric::Type;

void write_link(Exposition& text, const Sources& from) {
  const ReplicaRole& role = from.replication.role;
  if (!role.is_replica()) return;
  InfoFields fields;
  role.report(fields);
  const Label host{"master_host", fields.get("master_host")};
  const Label port{"master_port", fields.get("master_port")};
  const auto pass_on = [&](std::string_view field, std::string_view help) {
    text.add({std::string("redis_").append(field), gauge, help}, parse_double(fields.get(field)).value(),
             {host, port});
  };
  text.add({"redis_slave_info", gauge, "Whose replica the server is."}, 1,
           {host, port, {"read_only", fields.get("slave_read_only")}});
  text.add({"redis_master_link_up", gauge, "Whether the link to the primary is up."}, role.is_linked(),
           {host, port});
  pass_on("master_last_io_seconds_ago", "How long the primary has been silent, or -1 without a link.");
  pass_on("master_sync_in_progress", "Whether a full sync is running.");
  pass_on("slave_repl_offset", "How far the replica has applied the stream.");
}

// Replicas can announce the same address. Only the first is shown, since a series must not come twice.
void write_for_each_replica(Exposition& text, const Sources& from, const Metric& metric,
                            std::int64_t (*value_of)(const Replica&)) {
  std::set<std::array<std::string, 3>> seen;
  for (const auto& [id, replica] : from.replication.replicas.all()) {
    if (replica.state() == Replica::State::dropped) continue;
    const std::string host = printable(replica.details().host);
    const std::string port = std::to_string(replica.details().port);
    const std::string state(name_of(replica.state()));
    if (seen.insert({host, port, state}).second)
      text.add(metric, value_of(replica), {{"slave_ip", host}, {"slave_port", port}, {"slave_state", state}});
  }
}

void write_replicas(Exposition& text, const Sources& from) {
  write_for_each_replica(
      text, from,
      {"redis_connected_slave_offset_bytes", gauge, "How far the replica has applied the stream."},
      [](const Replica& replica) { return std::max<std::int64_t>(replica.applied(), 0); });
  write_for_each_replica(
      text, from,
      {"redis_connected_slave_lag_seconds", gauge, "The time since the replica's last acknowledgement."},
      [](const Replica& replica) -> std::int64_t {
        return replica.state() == Replica::State::online ? replica.lag().count() : 0;
      });
}

}  // namespace

void add_replication_collectors(Collectors& collectors, const Sources& from) {
  collectors.push_back(all_of({write_link, write_replicas}, from));
}

}  // namespace aerie::metrics
