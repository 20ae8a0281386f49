#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/cluster/gossip/environment.h"

namespace aerie::cluster {

// Composes this node's messages and sends them.
class Messenger {
 public:
  using Audience = std::function<bool(const Node&)>;
  using Counts = std::array<std::uint64_t, message_type_count>;

  explicit Messenger(const Environment& environment) : env_(environment) {}

  // With its header filled in.
  Message compose(MessageType type) const;
  void send(LinkId link, const Message& message);
  // To the nodes that it has a link to, or to those of them that are in `audience`.
  void broadcast(const Message& message, const Audience& audience = {});

  // With gossip. `receiver` is null if it is not known.
  void send_heartbeat(MessageType type, LinkId link, const Node* receiver);
  // Tells of a change at once, where the next heartbeats would be too late.
  void broadcast_pong(const Audience& audience = {});

  // What goes into messages beside the topology, kept by those who decide it.
  bool cluster_is_up = false;
  bool is_handing_over = false;
  std::string secret;
  // Forgotten nodes, each with the time until which gossip must not bring it back.
  std::map<NodeId, Time> banned;
  // Every heartbeat has these, so that reports on them add up in time.
  std::vector<NodeId> failing;

  Counts sent{};

 private:
  void add_gossip(Message& message, const Node* receiver) const;
  Extensions extensions() const;

  const Environment& env_;
};

}  // namespace aerie::cluster
