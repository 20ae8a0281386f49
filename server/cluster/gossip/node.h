#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/cluster/gossip/message.h"

namespace aerie::cluster {

// A connection of the bus. Never reused, and LinkId{} is none.
enum class LinkId : std::uint64_t {};

// A node, as this one sees it.
struct Node {
  struct FailureReport {
    const Node* reporter;
    Time time;
  };

  bool is(NodeFlag any) const { return has(flags, any); }
  bool is_primary() const { return is(NodeFlag::primary); }
  bool is_replica() const { return is(NodeFlag::replica); }
  bool is_failing() const { return is(NodeFlag::suspected | NodeFlag::failed); }
  // Only these count in a majority.
  bool is_voter() const { return is_primary() && slot_count > 0; }
  // The node whose slots and epoch it speaks for.
  const Node& head() const { return primary ? *primary : *this; }

  // What nodes.conf has. Whoever changes it calls Topology::note_change().
  NodeId id;
  NodeFlag flags = NodeFlag::none;
  Epoch config_epoch = 0;
  // Null also for a replica whose primary is not known.
  Node* primary = nullptr;
  std::vector<Node*> replicas;
  std::size_t slot_count = 0;
  NodeId shard;
  Address address;
  std::string hostname;
  std::string name;

  // The link that this node has made to it, and the one that it has made.
  LinkId outbound{};
  LinkId inbound{};
  bool is_connected = false;
  bool knows_extensions = false;
  // For when its address fails: see Peers.
  bool was_dialed_by_name = false;
  Time next_dial_by_name;

  Time created;
  Time dialed;
  Time last_ping;
  // The first that has had no answer.
  std::optional<Time> ping_sent;
  Time pong_received;
  Time last_heard;
  // The highest current epoch that it has sent. A message with a lower one is out of date.
  Epoch seen_epoch = 0;
  std::uint64_t offset = 0;

  std::vector<FailureReport> failure_reports;
  Time failed_at;
  // When this node last voted for one of its replicas.
  Time voted_at;
  // Since when it has had no working replica.
  std::optional<Time> orphaned_at;
};

}  // namespace aerie::cluster
