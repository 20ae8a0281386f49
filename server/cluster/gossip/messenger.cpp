#include "server/cluster/gossip/messenger.h"

#include <algorithm>

namespace aerie::cluster {
namespace {

// Both counts have 16 bits on the wire.
constexpr std::size_t max_gossip = 60'000;
constexpr std::size_t max_forgotten = 60'000;

Gossip gossip_about(const Node& node) {
  return {node.id, node.address, node.flags, node.ping_sent.value_or(Time()), node.pong_received};
}

bool can_be_reached(const Node& node) {
  return node.outbound != LinkId{} && !node.is(NodeFlag::myself | NodeFlag::handshake);
}

}  // namespace

Message Messenger::compose(MessageType type) const {
  const Node& myself = env_.myself();
  const DataState data = env_.host.data_state();
  Message message{.type = type,
                  .flags = MessageFlag::knows_extensions,
                  .sender = myself.id,
                  .address = myself.address,
                  .sender_flags = myself.flags,
                  .primary = myself.primary ? std::optional(myself.primary->id) : std::nullopt,
                  .current_epoch = env_.topology.current_epoch,
                  .claim = {myself.head().config_epoch, env_.topology.slots_of_my_shard()},
                  .offset = data.offset,
                  .cluster_is_up = cluster_is_up};
  // Unless it announces one, each receiver takes the address that it sees.
  message.address.ip = env_.settings.cluster_announce_ip;
  set_flag(message.flags, MessageFlag::paused, is_handing_over && data.is_paused);
  return message;
}

void Messenger::send(LinkId link, const Message& message) {
  if (link == LinkId{}) return;
  ++sent.at(static_cast<std::size_t>(message.type));
  env_.network.send({&link, 1}, message);
}

void Messenger::broadcast(const Message& message, const Audience& audience) {
  std::vector<LinkId> links;
  for (const Node* node : env_.topology.nodes()) {
    if (can_be_reached(*node) && (!audience || audience(*node))) links.push_back(node->outbound);
  }
  sent.at(static_cast<std::size_t>(message.type)) += links.size();
  if (!links.empty()) env_.network.send(links, message);
}

void Messenger::send_heartbeat(MessageType type, LinkId link, const Node* receiver) {
  Message message = compose(type);
  add_gossip(message, receiver);
  // They hold the secret, so they are only for a member that has shown which dialect it speaks.
  if (receiver && receiver->knows_extensions) message.extensions = extensions();
  send(link, message);
}

void Messenger::broadcast_pong(const Audience& audience) {
  for (const Node* node : env_.topology.nodes()) {
    if (can_be_reached(*node) && (!audience || audience(*node)))
      send_heartbeat(MessageType::pong, node->outbound, node);
  }
}

void Messenger::add_gossip(Message& message, const Node* receiver) const {
  const auto is_worth_telling = [receiver](const Node& node) {
    return &node != receiver && !node.is(NodeFlag::myself | NodeFlag::handshake | NodeFlag::no_address);
  };
  for (const NodeId& id : failing) {
    const Node* node = env_.topology.find(id);
    if (node && is_worth_telling(*node) && message.gossip.size() < max_gossip / 2)
      message.gossip.push_back(gossip_about(*node));
  }
  // A tenth of the nodes, as the specification asks: a run from a random place, since each node has its own
  // order.
  const std::span<Node* const> nodes = env_.topology.nodes();
  std::size_t wanted = std::clamp<std::size_t>(nodes.size() / 10, 3, max_gossip / 2);
  message.gossip.reserve(message.gossip.size() + wanted);
  const std::size_t start = env_.random.below(nodes.size());
  for (std::size_t step = 0; step < nodes.size() && wanted > 0; ++step) {
    const Node& node = *nodes[(start + step) % nodes.size()];
    if (!is_worth_telling(node) || (!node.is_connected && node.slot_count == 0 && !node.is_failing()))
      continue;
    if (node.is_failing() && std::ranges::count(failing, node.id) > 0) continue;
    message.gossip.push_back(gossip_about(node));
    --wanted;
  }
}

Extensions Messenger::extensions() const {
  const Node& myself = env_.myself();
  Extensions extensions{
      .hostname = myself.hostname, .name = myself.name, .shard = myself.shard, .secret = secret};
  for (const auto& [id, until] : banned) {
    const auto left = std::chrono::floor<std::chrono::seconds>(until - env_.now());
    if (left.count() > 0 && extensions.forgotten.size() < max_forgotten)
      extensions.forgotten.push_back({id, left});
  }
  return extensions;
}

}  // namespace aerie::cluster
