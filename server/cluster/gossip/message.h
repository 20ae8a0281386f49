#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/flags.h"
#include "base/slots.h"
#include "base/time.h"
#include "server/cluster/gossip/node_id.h"

// What nodes say to each other on the bus. The enums have the values of the wire, which codec.h speaks.
namespace aerie::cluster {

using Epoch = std::uint64_t;
// No higher one is taken in, so that counting on cannot overflow.
inline constexpr Epoch max_epoch = Epoch{1} << 62;

enum class NodeFlag : std::uint16_t {
  none = 0,
  primary = 1 << 0,
  replica = 1 << 1,
  suspected = 1 << 2,  // PFAIL: this node has no answer from it.
  failed = 1 << 3,     // FAIL: nor has a majority of the primaries.
  myself = 1 << 4,
  handshake = 1 << 5,  // It has been met by its address, and its ID is a placeholder.
  no_address = 1 << 6,
  meet = 1 << 7,        // It does not know this node yet.
  migrate_to = 1 << 8,  // It has had replicas, so a spare one may move to it.
  no_failover = 1 << 9,
  valkey = 1 << 11,  // One of the capabilities that Valkey declares, and Redis does not.
};
void is_bit_set(NodeFlag);

// Unless it is set, the bus's port is this much above the clients'.
inline constexpr int bus_port_offset = 10000;

struct Address {
  std::string ip;
  int port = 0;
  int tls_port = 0;
  int bus_port = 0;

  bool operator==(const Address&) const = default;
};

enum class MessageType : std::uint8_t {
  ping,
  pong,
  meet,
  fail,
  publish,
  vote_request,
  vote,
  update,
  manual_failover_start,
  module,
  publish_shard,
};
inline constexpr std::size_t message_type_count = 11;

enum class MessageFlag : std::uint8_t {
  none = 0,
  paused = 1 << 0,      // The sender takes no writes, so its offset is final.
  force_vote = 1 << 1,  // A manual failover: vote although the primary is up.
  knows_extensions = 1 << 2,
};
void is_bit_set(MessageFlag);

// The sender's view of a third node.
struct Gossip {
  NodeId id;
  Address address;
  NodeFlag flags = NodeFlag::none;
  // To the second.
  Time ping_sent;
  Time pong_received;
};

struct Extensions {
  struct Forgotten {
    NodeId id;
    std::chrono::seconds ban_left;
  };

  std::string hostname;
  std::string name;
  std::vector<Forgotten> forgotten;
  std::optional<NodeId> shard;
  // Empty, or `secret_length` bytes.
  std::string secret;
};
inline constexpr std::size_t secret_length = 40;

// These slots are served under this epoch.
struct Claim {
  Epoch epoch = 0;
  SlotSet slots;
};

struct Message {
  bool is_heartbeat() const { return type <= MessageType::meet; }

  MessageType type = MessageType::ping;
  MessageFlag flags = MessageFlag::none;
  NodeId sender;
  // Its `ip` is empty unless one is announced.
  Address address;
  NodeFlag sender_flags = NodeFlag::none;
  std::optional<NodeId> primary;
  Epoch current_epoch = 0;
  // A replica gives its primary's.
  Claim claim;
  std::uint64_t offset = 0;
  bool cluster_is_up = true;

  // Of a heartbeat.
  std::vector<Gossip> gossip;
  std::optional<Extensions> extensions;
  // The node that has failed, or whose claim an update has.
  NodeId subject;
  Claim subject_claim;
  // What is published. They are views of the caller's or the link's bytes.
  std::string_view channel;
  std::string_view payload;
};

}  // namespace aerie::cluster
