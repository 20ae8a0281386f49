#include "server/cluster/gossip/claims.h"

#include "server/process/log.h"

namespace aerie::cluster {

void Claims::on_heartbeat(Node& sender, const Message& message, LinkId link) {
  if (message.primary || has(message.sender_flags, NodeFlag::replica)) {
    adopt_replica_role(sender, message);
    // A replica's replica would never be elected.
    if (env_.myself().primary == &sender && sender.primary && sender.primary->is_primary() &&
        !sender.primary->is(NodeFlag::myself))
      follow(*sender.primary);
  } else {
    env_.topology.make_primary(sender);
    apply(sender, message.claim);
    resolve_epoch_collision(sender);
  }
  correct_if_stale(sender, message.claim, link);
}

void Claims::on_update(const Message& message) {
  Node* subject = env_.topology.find(message.subject);
  if (!subject || subject->is(NodeFlag::myself | NodeFlag::handshake) ||
      subject->config_epoch >= message.subject_claim.epoch)
    return;
  env_.topology.make_primary(*subject);
  apply(*subject, message.subject_claim);
}

void Claims::follow(Node& primary) {
  log::notice("Now a replica of {}", primary.id.view());
  env_.topology.make_replica(env_.myself(), &primary);
  failover_.reset();
  // Replication decides what stays of the data.
  lost = {};
  messenger_.broadcast_pong();
}

void Claims::adopt_replica_role(Node& sender, const Message& message) {
  Topology& topology = env_.topology;
  const Node& myself = env_.myself();
  Node* primary = message.primary && message.primary != sender.id ? topology.find(*message.primary) : nullptr;
  if (sender.is_replica() && (!primary || sender.primary == primary)) return;

  // It has been replaced, and this node hears of that first from the loser, who gives the winner's claim.
  const bool was_replaced =
      primary && primary != &myself && sender.is_primary() && message.claim.epoch > sender.config_epoch;
  if (was_replaced && message.claim.epoch >= primary->config_epoch) {
    topology.make_primary(*primary);
    apply(*primary, message.claim);
  }
  topology.make_replica(sender, primary);
}

void Claims::apply(Node& claimant, const Claim& claim) {
  Topology& topology = env_.topology;
  if (claim.epoch < claimant.config_epoch) return;
  if (claim.epoch > claimant.config_epoch) {
    claimant.config_epoch = claim.epoch;
    topology.current_epoch = std::max(topology.current_epoch, claim.epoch);
    topology.note_change();
  }
  const Node& my_head = env_.myself().head();
  std::size_t owned = 0;
  std::size_t won_from_my_shard = 0;
  for (const Slot slot : claim.slots) {
    const Node* owner = topology.owner(slot);
    if (owner == &claimant) {
      topology.unclaimed.erase(slot);
      ++owned;
      continue;
    }
    const bool is_defended =
        owner && owner->config_epoch >= claim.epoch && !topology.unclaimed.contains(slot);
    // A slot that is being imported is the operator's to assign.
    if (is_defended || topology.importing.contains(slot)) continue;
    won_from_my_shard += owner == &my_head;
    if (owner == &my_head) lost.insert(slot);
    topology.migrating.erase(slot);
    topology.assign(slot, &claimant);
    ++owned;
  }
  note_unclaimed(claimant, claim, owned);

  if (won_from_my_shard == 0 || my_head.slot_count > 0) return;
  const bool is_successor = claimant.shard == my_head.shard || won_from_my_shard == claimant.slot_count;
  if (is_successor || env_.settings.cluster_allow_replica_migration) follow(claimant);
}

void Claims::note_unclaimed(const Node& claimant, const Claim& claim, std::size_t claimed_and_owned) {
  Topology& topology = env_.topology;
  if (claimed_and_owned < claimant.slot_count)
    topology.unclaimed = topology.unclaimed | (topology.slots_of(claimant) - claim.slots);
}

void Claims::correct_if_stale(const Node& sender, const Claim& claim, LinkId link) {
  const Topology& topology = env_.topology;
  for (const Slot slot : claim.slots) {
    const Node* owner = topology.owner(slot);
    if (!owner || owner == &sender.head() || owner->config_epoch <= claim.epoch ||
        topology.unclaimed.contains(slot))
      continue;
    Message update = messenger_.compose(MessageType::update);
    update.subject = owner->id;
    update.subject_claim = {owner->config_epoch, topology.slots_of(*owner) - topology.unclaimed};
    return messenger_.send(link, update);
  }
}

// With equal epochs neither could win a slot from the other, so the one with the lesser ID moves on.
void Claims::resolve_epoch_collision(const Node& other) {
  const Node& myself = env_.myself();
  if (!myself.is_primary() || myself.config_epoch != other.config_epoch || other.id < myself.id) return;
  env_.topology.take_new_epoch();
  log::verbose("configEpoch collision with node {}: now {}", other.id.view(), myself.config_epoch);
}

}  // namespace aerie::cluster
