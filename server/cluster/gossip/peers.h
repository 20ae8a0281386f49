#pragma once

#include <chrono>
#include <cstdint>
#include <unordered_map>

#include "server/cluster/gossip/messenger.h"

namespace aerie::cluster {

// Membership: which nodes there are, where they are, and a link to each with heartbeats on it.
//
// A node is dialed by its address. While that gives no answer it is also dialed by its host name, so that
// nodes find each other again after all of them have moved. The answer's ID shows whether the right one was
// reached.
class Peers {
 public:
  static constexpr std::chrono::seconds ban_length{60};
  static constexpr std::size_t max_nodes = 16384;

  Peers(const Environment& environment, Messenger& messenger) : env_(environment), messenger_(messenger) {}

  // Starts a handshake. With `introduces`, the other node is asked to take this one in too.
  void meet(const Address& address, bool introduces);
  // For a node that gossip has named.
  void add(const Gossip& gossip);
  void remove(Node& node);
  // The same, and keeps it from coming back for a while.
  void forget(Node& node, std::chrono::seconds ban = ban_length);
  bool is_banned(const NodeId& id) const { return messenger_.banned.contains(id); }
  void move(Node& node, const Address& address);

  // The node that a link was made to, or null if it was accepted.
  Node* dialed_by(LinkId link) const;
  // The node at the other end of either kind, if it is known.
  Node* node_of(LinkId link) const;
  std::size_t link_count() const { return by_link_.size(); }
  void note_inbound(Node& node, LinkId link);
  void hang_up(Node& node);
  void on_connected(LinkId link);
  void on_closed(LinkId link);

  void ping(Node& node);
  void tick();

 private:
  void dial(Node& node);
  void keep_in_touch(Node& node);
  void ping_one_at_random();

  const Environment& env_;
  Messenger& messenger_;
  std::unordered_map<LinkId, Node*> by_link_;
  std::uint64_t ticks_ = 0;
};

}  // namespace aerie::cluster
