#include "server/cluster/gossip/peers.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/process/log.h"

namespace aerie::cluster {

using namespace std::chrono_literals;

void Peers::meet(const Address& address, bool introduces) {
  const auto is_same = [&](const Node* node) {
    return node->is(NodeFlag::handshake) && node->address == address;
  };
  if (env_.topology.nodes().size() >= max_nodes || std::ranges::any_of(env_.topology.nodes(), is_same))
    return;
  Node& node = env_.topology.add(NodeId::draw(env_.random),
                                 NodeFlag::handshake | (introduces ? NodeFlag::meet : NodeFlag::none));
  node.address = address;
  node.created = env_.now();
}

void Peers::add(const Gossip& gossip) {
  if (env_.topology.nodes().size() >= max_nodes) return;
  const NodeFlag role = has(gossip.flags, NodeFlag::replica) ? NodeFlag::replica : NodeFlag::primary;
  env_.topology.add(gossip.id, role).address = gossip.address;
}

void Peers::remove(Node& node) {
  hang_up(node);
  if (by_link_.erase(node.inbound) > 0) env_.network.close(node.inbound);
  env_.topology.remove(node);
}

void Peers::forget(Node& node, std::chrono::seconds ban) {
  messenger_.banned[node.id] = env_.now() + std::min(ban, ban_length);
  remove(node);
}

void Peers::move(Node& node, const Address& address) {
  if (node.address == address) return;
  const bool has_left = node.address.ip != address.ip || node.address.bus_port != address.bus_port;
  node.address = address;
  set_flag(node.flags, NodeFlag::no_address, false);
  env_.topology.note_change();
  log::notice("Address updated for node {}, now {}:{}", node.id.view(), address.ip, address.port);
  // A link that was made by name has already led there.
  if (has_left && !(node.is_connected && node.was_dialed_by_name)) hang_up(node);
}

Node* Peers::node_of(LinkId link) const {
  const auto found = by_link_.find(link);
  return found == by_link_.end() ? nullptr : found->second;
}

Node* Peers::dialed_by(LinkId link) const {
  Node* node = node_of(link);
  return node && node->outbound == link ? node : nullptr;
}

void Peers::note_inbound(Node& node, LinkId link) {
  if (!by_link_.emplace(link, &node).second) return;
  // It makes one link at a time, so it has given up the one before.
  if (const LinkId old = std::exchange(node.inbound, link); by_link_.erase(old) > 0) env_.network.close(old);
}

void Peers::hang_up(Node& node) {
  if (node.outbound == LinkId{}) return;
  env_.network.close(node.outbound);
  on_closed(node.outbound);
}

void Peers::on_connected(LinkId link) {
  Node* node = dialed_by(link);
  if (!node) return;
  node->is_connected = true;
  ping(*node);
}

void Peers::on_closed(LinkId link) {
  Node* node = node_of(link);
  if (!node) return;
  by_link_.erase(link);
  if (node->inbound == link) {
    node->inbound = {};
  } else {
    node->outbound = {};
    node->is_connected = false;
  }
}

void Peers::ping(Node& node) {
  if (!node.is_connected) return;
  node.last_ping = env_.now();
  if (!node.ping_sent) node.ping_sent = node.last_ping;
  messenger_.send_heartbeat(node.is(NodeFlag::meet) ? MessageType::meet : MessageType::ping, node.outbound,
                            &node);
}

void Peers::tick() {
  constexpr std::uint64_t ticks_per_second = 10;
  const Time now = env_.now();
  std::erase_if(messenger_.banned, [now](const auto& ban) { return ban.second <= now; });
  std::vector<Node*> unanswered;
  for (Node* node : env_.topology.nodes()) {
    if (node->is(NodeFlag::handshake) && now - node->created > std::max(env_.node_timeout(), 1000ms)) {
      unanswered.push_back(node);
    } else if (node->outbound != LinkId{}) {
      keep_in_touch(*node);
    } else if (!node->is(NodeFlag::myself)) {
      dial(*node);
    }
  }
  for (Node* node : unanswered) remove(*node);
  if (++ticks_ % ticks_per_second == 0) ping_one_at_random();
}

void Peers::dial(Node& node) {
  const Time now = env_.now();
  const bool has_address = !node.is(NodeFlag::no_address) && !node.address.ip.empty();
  const bool address_has_failed = !has_address || (node.ping_sent && !node.was_dialed_by_name);
  // Failing to connect counts as a ping that has had no answer.
  if (!node.ping_sent) node.ping_sent = now;
  node.was_dialed_by_name = address_has_failed && !node.hostname.empty() && now >= node.next_dial_by_name;
  if (node.was_dialed_by_name) {
    node.next_dial_by_name = now + 500ms + std::chrono::milliseconds(env_.random.below(1000));
  } else if (!has_address) {
    return;
  }
  node.dialed = now;
  node.outbound =
      env_.network.connect(node.was_dialed_by_name ? node.hostname : node.address.ip, node.address.bus_port);
  by_link_.emplace(node.outbound, &node);
}

void Peers::keep_in_touch(Node& node) {
  const Time now = env_.now();
  const std::chrono::milliseconds half_timeout = env_.node_timeout() / 2;
  // The link may be broken while the node is fine.
  const bool is_silent = node.ping_sent && now - std::max(*node.ping_sent, node.last_heard) > half_timeout;
  const bool is_overdue = !node.is_connected || (node.ping_sent && now - *node.ping_sent > 4 * half_timeout);
  if ((is_silent || is_overdue) && now - node.dialed > std::max(2 * half_timeout, 1000ms))
    return hang_up(node);

  const std::chrono::milliseconds chosen = env_.settings.cluster_ping_interval;
  const std::chrono::milliseconds interval = chosen.count() > 0 ? chosen : half_timeout;
  if (node.ping_sent ? now - node.last_ping > half_timeout : now - node.pong_received > interval) ping(node);
}

// Of a few, the one that has gone longest without an answer.
void Peers::ping_one_at_random() {
  const std::span<Node* const> nodes = env_.topology.nodes();
  Node* chosen = nullptr;
  for (int left = 5; left > 0; --left) {
    Node* node = nodes[env_.random.below(nodes.size())];
    if (node->is_connected && !node->ping_sent && (!chosen || node->pong_received < chosen->pong_received))
      chosen = node;
  }
  if (chosen) ping(*chosen);
}

}  // namespace aerie::cluster
