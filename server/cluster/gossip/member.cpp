#include "server/cluster/gossip/member.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/cluster/gossip/replica_migration.h"
#include "server/process/log.h"

namespace aerie::cluster {

using namespace std::chrono_literals;

Member::Member(const Environment& environment, std::string secret) : env_(environment) {
  messenger.secret = std::move(secret);
  for (Node* node : env_.topology.nodes()) node->failed_at = env_.now();
}

void Member::tick() {
  peers.tick();
  failures.tick();
  failover.tick();
  if (env_.myself().primary && env_.settings.cluster_allow_replica_migration) {
    if (Node* orphan = primary_in_need(env_); orphan && is_cluster_up()) claims.follow(*orphan);
  }
  failures.update_cluster_state();
  settled_version_ = env_.topology.version();
}

void Member::settle() {
  if (failover.is_manual() || settled_version_ != env_.topology.version()) failover.advance();
  if (std::exchange(settled_version_, env_.topology.version()) != env_.topology.version())
    failures.update_cluster_state();
}

void Member::reset(bool is_hard) {
  Topology& topology = env_.topology;
  Node& myself = topology.myself();
  if (is_hard || myself.is_replica()) myself.shard = NodeId::draw(env_.random);
  topology.make_primary(myself);
  topology.hand_over_slots(myself, nullptr);
  for (Node* node : std::vector(topology.nodes().begin(), topology.nodes().end())) {
    if (node != &myself) peers.remove(*node);
  }
  topology.migrating.clear();
  topology.importing.clear();
  failover.reset();
  messenger.banned.clear();
  topology.note_change();
  if (!is_hard) return;
  topology.current_epoch = topology.last_vote_epoch = myself.config_epoch = 0;
  topology.rename(myself, NodeId::draw(env_.random));
  log::notice("Node hard reset, now I'm {}", myself.id.view());
}

void Member::on_message(LinkId link, const Message& message) {
  ++received.at(static_cast<std::size_t>(message.type));
  if (has(message.sender_flags, NodeFlag::valkey)) return refuse_valkey(link);
  Node* dialed = peers.dialed_by(link);
  if (dialed && message.is_heartbeat() && !identify(*dialed, link, message)) return;

  Node* sender = env_.topology.find(message.sender);
  if (sender && sender->is(NodeFlag::myself | NodeFlag::handshake)) sender = nullptr;
  if (sender && !dialed) peers.note_inbound(*sender, link);
  const bool was_sent_extensions = sender && sender->knows_extensions;
  if (sender) note_header(*sender, message);
  if (message.is_heartbeat()) {
    on_heartbeat(sender, link, message);
    // The first ping on its link had no extensions, and in a big cluster the next might be minutes away.
    if (dialed && !was_sent_extensions && dialed->knows_extensions) peers.ping(*dialed);
  } else if (sender) {
    on_other_message(*sender, message);
  }
}

void Member::refuse_valkey(LinkId link) {
  if (env_.now() - last_refusal_ >= 10s) {
    last_refusal_ = env_.now();
    log::warning(
        "Refusing the Valkey node at {}: it would take the cluster's internal secret for an address, and "
        "hand it to clients",
        env_.network.peer_ip(link));
  }
  if (Node* dialed = peers.dialed_by(link); dialed && dialed->is(NodeFlag::handshake))
    return peers.remove(*dialed);
  env_.network.close(link);
  peers.on_closed(link);
}

bool Member::identify(Node& dialed, LinkId link, const Message& message) {
  Topology& topology = env_.topology;
  if (dialed.id == message.sender) {
    if (dialed.was_dialed_by_name) peers.move(dialed, address_of_sender(link, message));
    return true;
  }
  Node* known = topology.find(message.sender);
  if (!dialed.is(NodeFlag::handshake)) {
    // Its address now belongs to another node.
    peers.hang_up(dialed);
    if (dialed.was_dialed_by_name) return false;
    dialed.flags |= NodeFlag::no_address;
    dialed.address.ip.clear();
    topology.note_change();
    return false;
  }
  if (known) {
    if (!known->is(NodeFlag::myself)) peers.move(*known, address_of_sender(link, message));
    peers.remove(dialed);
    return false;
  }
  topology.rename(dialed, message.sender);
  dialed.flags = without(dialed.flags, NodeFlag::handshake) | NodeFlag::primary;
  // The other's address stays as it was dialed, unless it announces one.
  const std::string ip = message.address.ip.empty() ? dialed.address.ip : message.address.ip;
  dialed.address = message.address;
  dialed.address.ip = ip;
  return true;
}

void Member::note_header(Node& sender, const Message& message) {
  Topology& topology = env_.topology;
  sender.last_heard = env_.now();
  sender.knows_extensions |= has(message.flags, MessageFlag::knows_extensions);
  if (message.current_epoch > topology.current_epoch) {
    topology.current_epoch = message.current_epoch;
    topology.note_change();
  }
  if (message.current_epoch < sender.seen_epoch) return;
  sender.seen_epoch = message.current_epoch;
  sender.offset = message.offset;
  if (&sender == env_.myself().primary && has(message.flags, MessageFlag::paused))
    failover.on_primary_paused(message.offset);
}

Address Member::address_of_sender(LinkId link, const Message& message) const {
  Address address = message.address;
  if (address.ip.empty()) address.ip = env_.network.peer_ip(link);
  return address;
}

// It is the one that others reach this node at, which may be new after a restart.
void Member::learn_own_ip(LinkId link, MessageType type) {
  std::string& ip = env_.myself().address.ip;
  const bool is_due = !std::exchange(has_confirmed_own_ip_, true) || type == MessageType::meet || ip.empty();
  if (!is_due || !env_.settings.cluster_announce_ip.empty()) return;
  if (std::exchange(ip, env_.network.local_ip(link)) != ip) env_.topology.note_change();
}

void Member::on_heartbeat(Node* sender, LinkId link, const Message& message) {
  const bool is_answer = message.type == MessageType::pong;
  if (!is_answer) learn_own_ip(link, message.type);
  if (sender) {
    // Two links join two nodes, so a later message may have overtaken this one.
    const bool is_current = message.current_epoch >= sender->seen_epoch;
    if (sender->outbound == link && is_answer) failures.on_pong(*sender);
    // Either shows that it has acted on the MEET. A later one would bring this node back after a FORGET.
    if (message.extensions || sender->outbound != link) set_flag(sender->flags, NodeFlag::meet, false);
    if (is_current && sender->outbound != link) peers.move(*sender, address_of_sender(link, message));
    if (is_current) {
      set_flag(sender->flags, NodeFlag::no_failover, has(message.sender_flags, NodeFlag::no_failover));
      if (message.extensions) take_extensions(*sender, *message.extensions);
      claims.on_heartbeat(*sender, message, link);
    }
  } else if (message.type == MessageType::meet) {
    peers.meet(address_of_sender(link, message), false);
  }
  // A stranger's gossip could join two clusters by accident. A MEET is an operator's wish to.
  if (sender || message.type == MessageType::meet) {
    for (const Gossip& gossip : message.gossip) take_gossip(sender, gossip);
  }
  if (!is_answer) messenger.send_heartbeat(MessageType::pong, link, sender);
}

void Member::take_gossip(const Node* sender, const Gossip& gossip) {
  Node* subject = env_.topology.find(gossip.id);
  const bool has_address = !has(gossip.flags, NodeFlag::no_address) && !gossip.address.ip.empty();
  if (!subject) {
    if (has_address && !peers.is_banned(gossip.id)) peers.add(gossip);
    return;
  }
  if (!sender || subject->is(NodeFlag::myself)) return;
  failures.on_gossip(*sender, *subject, gossip);
  // The sender reaches it and this node does not, so the sender's address is the better one.
  const bool is_well = !has(gossip.flags, NodeFlag::suspected | NodeFlag::failed);
  if ((subject->is_failing() || subject->is(NodeFlag::no_address)) && is_well && has_address)
    peers.move(*subject, gossip.address);
}

void Member::take_extensions(Node& sender, const Extensions& extensions) {
  Topology& topology = env_.topology;
  if (sender.hostname != extensions.hostname || sender.name != extensions.name) {
    sender.hostname = extensions.hostname;
    sender.name = extensions.name;
    topology.note_change();
  }
  // A replica is of its primary's shard, whatever it has heard so far.
  if (extensions.shard && !sender.primary) topology.set_shard(sender, *extensions.shard);
  // All settle on the least.
  if (!extensions.secret.empty()) messenger.secret = std::min(messenger.secret, extensions.secret);
  for (const auto& [id, ban_left] : extensions.forgotten) {
    Node* node = topology.find(id);
    if (node && node != &sender && node != &env_.myself() && node != env_.myself().primary)
      peers.forget(*node, ban_left);
  }
}

void Member::on_other_message(Node& sender, const Message& message) {
  switch (message.type) {
    case MessageType::fail:
      if (Node* subject = env_.topology.find(message.subject)) failures.on_declared_failed(*subject);
      return;
    case MessageType::publish:
    case MessageType::publish_shard: return env_.host.deliver(message);
    case MessageType::vote_request: return failover.on_vote_request(sender, message);
    case MessageType::vote: return failover.on_vote(sender, message);
    case MessageType::update: return claims.on_update(message);
    case MessageType::manual_failover_start: return failover.on_handover_request(sender);
    default: return;
  }
}

}  // namespace aerie::cluster
