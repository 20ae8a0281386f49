#include "admin/top/replies.h"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "admin/top/ranking.h"
#include "base/numbers.h"
#include "base/slots.h"

namespace aerie::admin::top {
namespace {

int port_of(double figure) { return figure <= 65535 ? static_cast<int>(figure) : 0; }

LinkRow link_to_primary(const InfoReply& info) {
  const bool is_up = info.text("master_link_status") == "up";
  const bool is_syncing = info.number("master_sync_in_progress") != 0;
  LinkRow link{
      .peer = LinkRow::Peer::primary,
      .address =
          Address{name_of(info.text("master_host")), port_of(figure_of(info.text("master_port")))}.text(),
      .state = is_up        ? "online"
               : is_syncing ? "sync"
                            : "down",
      .is_up = is_up};
  const std::string silence =
      info.text(is_up ? "master_last_io_seconds_ago" : "master_link_down_since_seconds");
  // It is -1 if the link has never been up.
  if (parse_integer(silence).value_or(-1) >= 0) link.since_heard = Seconds(figure_of(silence));
  return link;
}

LinkRow link_to_replica(std::string_view line, double offset) {
  const auto part = [line](std::string_view name) { return find_part(line, name).value_or(""); };
  const bool is_up = part("state") == "online";
  LinkRow link{.address = Address{name_of(part("ip")), port_of(figure_of(part("port")))}.text(),
               .state = is_up ? "online" : "sync",
               .is_up = is_up,
               .since_heard = Seconds(figure_of(part("lag")))};
  if (is_up) link.bytes_behind = std::max(offset - figure_of(part("offset")), 0.0);
  return link;
}

Address address_of(const Reply& node, const Url& asked) {
  std::string host = node.field("endpoint").text;
  // Host names are preferred, and this node has none.
  if (host == "?") host = node.field("ip").text;
  // The node is to be reached in the same way as the one that was asked.
  if (host.empty()) host = asked.host;
  return {host, port_of(figure_of(node.field(asked.uses_tls ? "tls-port" : "port")))};
}

}  // namespace

double figure_of(std::string_view text) {
  constexpr auto max = static_cast<double>(std::numeric_limits<std::int64_t>::max());
  return std::clamp(parse_double(text).value_or(0), 0.0, max);
}

double figure_of(const Reply& reply) {
  return reply.integer > 0 ? static_cast<double>(reply.integer) : figure_of(reply.text);
}

std::string name_of(std::string_view text) {
  constexpr std::size_t end_size = 256;
  if (text.size() <= 2 * end_size) return std::string(text);
  return std::string(text.substr(0, end_size)).append("...").append(text.substr(text.size() - end_size));
}

Status read_status(const InfoReply& info) {
  const auto figure = [&info](const std::string& name) { return figure_of(info.text(name)); };
  Status status{.server = "Redis " + name_of(info.text("redis_version")),
                .uptime = Seconds(figure("uptime_in_seconds")),
                .is_replica = info.text("role") == "slave",
                .is_loading = info.number("loading") != 0,
                .memory = figure("used_memory"),
                .resident_memory = figure("used_memory_rss"),
                .clients = figure("connected_clients")};
  if (const std::string version = info.text("valkey_version"); !version.empty())
    status.server = "Valkey " + name_of(version);
  if (const std::string version = info.text("aerie_version"); !version.empty())
    status.server = "Aerie " + name_of(version);
  if (figure("maxmemory") > 0) status.max_memory = figure("maxmemory");
  for (const auto& [db, keys] : info.parts("db", "keys")) status.keys += static_cast<double>(keys);
  return status;
}

Listing<LinkRow> read_links(const InfoReply& info) {
  Listing<LinkRow> links;
  if (info.text("role") == "slave") links.rows.push_back(link_to_primary(info));
  const double offset = figure_of(info.text("master_repl_offset"));
  for (std::size_t i = 0; i < max_rows; ++i) {
    const std::string line = info.text("slave" + std::to_string(i));
    if (line.empty()) break;
    links.rows.push_back(link_to_replica(line, offset));
  }
  return links;
}

std::vector<ClusterMember> read_members(const Reply& shards, const Url& asked) {
  using Place = std::tuple<double, std::string, bool, std::string>;
  constexpr auto all_slots = static_cast<double>(slot_count);
  std::map<Place, ClusterMember> in_order;
  for (const Reply& shard : shards.elements) {
    const std::vector<Reply>& bounds = shard.field("slots").elements;
    double first_slot = all_slots;
    double slots = 0;
    for (std::size_t i = 0; i + 1 < bounds.size(); i += 2) {
      first_slot = std::min(first_slot, figure_of(bounds[i]));
      slots += figure_of(bounds[i + 1]) - figure_of(bounds[i]) + 1;
    }
    const std::vector<Reply>& nodes = shard.field("nodes").elements;
    // Keeps the nodes of a shard without slots together.
    std::string least_id = nodes.empty() ? "" : nodes[0].field("id").text;
    for (const Reply& node : nodes) least_id = std::min(least_id, node.field("id").text);
    for (const Reply& node : nodes) {
      const ClusterMember member{.id = node.field("id").text,
                                 .address = address_of(node, asked),
                                 .is_replica = node.field("role").text == "replica",
                                 .slots = static_cast<std::int64_t>(std::clamp(slots, 0.0, all_slots))};
      if (member.address.port != 0) in_order[{first_slot, least_id, member.is_replica, member.id}] = member;
    }
  }
  std::vector<ClusterMember> members;
  for (auto& [place, member] : in_order) members.push_back(std::move(member));
  return members;
}

Listing<BigKeyRow> read_big_keys(const Reply& reply) {
  if (reply.is_error) return {.note = reply.text};
  Listing<BigKeyRow> keys;
  for (const Reply& key : reply.elements) {
    keys.rows.push_back({.name = name_of(key.field("key").text),
                         .type = name_of(key.field("type").text),
                         .db = key.field("db").integer,
                         .length = figure_of(key.field("length")),
                         .bytes = figure_of(key.field("bytes"))});
  }
  rank(keys.rows);
  return keys;
}

Listing<PrefixRow> read_prefixes(const Reply& reply) {
  if (reply.is_error) return {.note = reply.text};
  Listing<PrefixRow> prefixes;
  for (const Reply& prefix : reply.field("prefixes").elements) {
    const double keys = figure_of(prefix.field("keys"));
    const double bytes = figure_of(prefix.field("bytes"));
    prefixes.rows.push_back({.name = name_of(prefix.field("prefix").text),
                             .keys = keys,
                             .bytes = bytes,
                             .keys_without_expiry = keys * figure_of(prefix.field("no-expiry-percent")) / 100,
                             .error_bytes = bytes * figure_of(prefix.field("error-percent")) / 100});
  }
  rank(prefixes.rows);
  return prefixes;
}

std::vector<HotKeyRow> read_hot_keys(const Reply& tracking) {
  const double seconds = std::max(figure_of(tracking.field("collection-duration-ms")), 1.0) / 1000;
  // The sums are of the sampled commands alone.
  const double scale = std::max(figure_of(tracking.field("sample-ratio")), 1.0) / seconds;
  std::map<std::string, HotKeyRow> by_name;
  const auto read = [&](std::string_view field, std::optional<double> HotKeyRow::*metric, double unit) {
    const std::vector<Reply>& pairs = tracking.field(field).elements;
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
      HotKeyRow& row = by_name[pairs[i].text];
      row.name = name_of(pairs[i].text);
      row.*metric = figure_of(pairs[i + 1]) * unit * scale;
    }
  };
  read("by-cpu-time-us", &HotKeyRow::cpu, 1e-6);
  read("by-net-bytes", &HotKeyRow::traffic, 1);
  std::vector<HotKeyRow> rows;
  for (auto& [name, row] : by_name) rows.push_back(std::move(row));
  rank(rows);
  return rows;
}

}  // namespace aerie::admin::top
