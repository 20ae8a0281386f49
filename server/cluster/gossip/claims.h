#pragma once

#include "server/cluster/gossip/failover.h"

namespace aerie::cluster {

// Brings the topology in line with the roles and slots that other nodes claim. For each slot the highest
// config epoch wins, and a node whose shard has lost its last slot follows the winner.
class Claims {
 public:
  Claims(const Environment& environment, Messenger& messenger, Failover& failover)
      : env_(environment), messenger_(messenger), failover_(failover) {}

  // `link` is where an answer goes.
  void on_heartbeat(Node& sender, const Message& message, LinkId link);
  void on_update(const Message& message);

  // Makes this node a replica of that one.
  void follow(Node& primary);

  // Slots that other shards have won from this one. The server takes them out once their keys have gone.
  SlotSet lost;

 private:
  void adopt_replica_role(Node& sender, const Message& message);
  void apply(Node& claimant, const Claim& claim);
  void note_unclaimed(const Node& claimant, const Claim& claim, std::size_t claimed_and_owned);
  void correct_if_stale(const Node& sender, const Claim& claim, LinkId link);
  void resolve_epoch_collision(const Node& other);

  const Environment& env_;
  Messenger& messenger_;
  Failover& failover_;
};

}  // namespace aerie::cluster
