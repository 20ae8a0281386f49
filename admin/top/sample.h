#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "admin/client/url.h"

// What is known of one node. Figures are doubles, since they are only added up and shown. A rate is for one
// second, and `cpu` is a share of one core. Text is as the server sent it, and may hold any bytes.
namespace aerie::admin::top {

using TimePoint = std::chrono::steady_clock::time_point;
using Seconds = std::chrono::duration<double>;

// Of each kind, for each node.
inline constexpr std::size_t max_rows = 50;

template <class Row>
struct Listing {
  std::vector<Row> rows;
  // Why there are no rows, or what to know about them.
  std::string note;
};

struct CommandRow {
  std::string name;
  double calls = 0;
  double cpu = 0;
};

struct ClientRow {
  std::string name;
  std::string address;
  std::string user;
  std::string last_command;
  double commands = 0;
  // Redis does not measure it.
  std::optional<double> cpu;
  double traffic = 0;
  double memory = 0;
  std::string node;
};

struct HotKeyRow {
  std::string name;
  // A key can be among the hottest by one metric only.
  std::optional<double> cpu;
  std::optional<double> traffic;
};

struct BigKeyRow {
  std::string name;
  std::string type;
  std::int64_t db = 0;
  double length = 0;
  double bytes = 0;
  std::string node;
};

struct PrefixRow {
  std::string name;
  double keys = 0;
  double bytes = 0;
  double keys_without_expiry = 0;
  // By how much `bytes` may be off.
  double error_bytes = 0;
};

// One end's view of a replication link.
struct LinkRow {
  enum class Peer : std::uint8_t { replica, primary };

  Peer peer = Peer::replica;
  std::string address;
  std::string state;
  bool is_up = false;
  std::optional<double> bytes_behind;
  std::optional<Seconds> since_heard;
  std::string node;
};

struct Status {
  // As "Aerie 0.1.0".
  std::string server;
  Seconds uptime{};
  bool is_replica = false;
  bool is_loading = false;
  double memory = 0;
  std::optional<double> max_memory;
  double resident_memory = 0;
  double keys = 0;
  double clients = 0;
};

struct Rates {
  double requests = 0;
  // These two leave out the reports that top asks for, which would outweigh a light load.
  double command_calls = 0;
  double command_cpu = 0;
  double cpu = 0;
  double hits = 0;
  double misses = 0;
  double evicted = 0;
  double expired = 0;
  double errors = 0;
  double bytes_in = 0;
  double bytes_out = 0;
};

struct Address {
  bool operator==(const Address&) const = default;
  std::string text() const { return Url{.host = host, .port = port}.address(); }

  std::string host;
  int port = 0;
};

struct ClusterMember {
  std::string id;
  Address address;
  bool is_replica = false;
  std::int64_t slots = 0;
};

// The cluster as one node sees it. All is empty for a server that is in none.
struct ClusterView {
  std::string my_id;
  bool is_down = false;
  // Shard by shard, in the order of their slots, with each primary first.
  Listing<ClusterMember> members;
};

struct Sample {
  Seconds round_trip{};
  std::optional<Status> status;
  // These take two readings of INFO.
  std::optional<Rates> rates;
  // Why there is no status.
  std::string info_note;
  Listing<CommandRow> commands;
  Listing<ClientRow> clients;
  Listing<HotKeyRow> hot_keys;
  Listing<LinkRow> links;
  ClusterView cluster;
};

struct KeySurvey {
  Listing<BigKeyRow> big_keys;
  Listing<PrefixRow> prefixes;
  TimePoint prefixes_time;
};

// The note of a listing whose first figures are on their way.
inline constexpr const char* measuring = "Measuring...";

}  // namespace aerie::admin::top
