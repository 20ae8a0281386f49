#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "server/cluster/gossip/claims.h"
#include "server/cluster/gossip/failure_detector.h"

// This folder is a node's part in Redis's cluster protocol, with no socket, file or clock: messages and time
// go in, messages go out, and the Topology changes. So a simulation can run hundreds of nodes.
//
//   Peers            who is there, the links and the heartbeats
//   FailureDetector  who has failed, and whether the cluster is up
//   Claims           who has which role and which slots
//   Failover         elections and votes
//   Messenger        what this node says
namespace aerie::cluster {

// Hands each message and each tick to those parts.
class Member {
 public:
  static constexpr std::chrono::milliseconds tick_length{100};

  // `secret` is this node's proposal for the cluster's.
  Member(const Environment& environment, std::string secret);
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;

  void on_message(LinkId link, const Message& message);
  void tick();
  // After a batch of messages or an operator's change.
  void settle();

  bool is_cluster_up() const { return messenger.cluster_is_up; }
  // Makes this node a primary that has no slots and knows no other. A hard reset also gives it a new ID and
  // epoch 0.
  void reset(bool is_hard);

 private:
  Environment env_;

 public:
  Messenger messenger{env_};
  Peers peers{env_, messenger};
  FailureDetector failures{env_, messenger};
  Failover failover{env_, messenger, peers};
  Claims claims{env_, messenger, failover};
  Messenger::Counts received{};

 private:
  void refuse_valkey(LinkId link);
  // False if the answer has come from another node than was meant.
  bool identify(Node& dialed, LinkId link, const Message& message);
  void note_header(Node& sender, const Message& message);
  void on_heartbeat(Node* sender, LinkId link, const Message& message);
  Address address_of_sender(LinkId link, const Message& message) const;
  void learn_own_ip(LinkId link, MessageType type);
  void take_gossip(const Node* sender, const Gossip& gossip);
  void take_extensions(Node& sender, const Extensions& extensions);
  void on_other_message(Node& sender, const Message& message);

  std::uint64_t settled_version_ = 0;
  bool has_confirmed_own_ip_ = false;
  Time last_refusal_;
};

}  // namespace aerie::cluster
