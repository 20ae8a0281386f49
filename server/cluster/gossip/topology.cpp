#include "server/cluster/gossip/topology.h"

#include <algorithm>
#include <utility>

#include "base/invariant.h"

namespace aerie::cluster {

Topology::Topology(const NodeId& id, const NodeId& shard)
    : myself_(&add(id, NodeFlag::myself | NodeFlag::primary)) {
  myself_->shard = shard;
}

Node* Topology::find(const NodeId& id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second.get();
}

Node* Topology::find(std::string_view id) const {
  const std::optional<NodeId> parsed = NodeId::parse(id);
  return parsed ? find(*parsed) : nullptr;
}

Node& Topology::add(const NodeId& id, NodeFlag flags) {
  // Until it has named its shard, it is one of its own.
  const auto [place, is_new] =
      by_id_.emplace(id, std::make_unique<Node>(Node{.id = id, .flags = flags, .shard = id}));
  invariant(is_new, "nodes have different IDs");
  nodes_.push_back(place->second.get());
  note_change();
  return *place->second;
}

void Topology::rename(Node& node, const NodeId& id) {
  auto entry = by_id_.extract(node.id);
  entry.key() = node.id = id;
  invariant(by_id_.insert(std::move(entry)).inserted, "nodes have different IDs");
  note_change();
}

void Topology::remove(Node& node) {
  invariant(&node != myself_, "a node knows itself");
  make_replica(node, nullptr);
  for (auto* open_slots : {&migrating, &importing})
    std::erase_if(*open_slots, [&](const auto& entry) { return entry.second == &node; });
  for (Node* replica : node.replicas) replica->primary = nullptr;
  for (Node* other : nodes_)
    std::erase_if(other->failure_reports,
                  [&](const Node::FailureReport& report) { return report.reporter == &node; });
  if (cached_head_ == &node) cached_head_ = nullptr;
  std::erase(nodes_, &node);
  by_id_.erase(NodeId(node.id));
}

void Topology::leave_primary(Node& node) {
  Node* primary = std::exchange(node.primary, nullptr);
  if (!primary) return;
  std::erase(primary->replicas, &node);
  // One whose replicas were all taken away on purpose is not to be given another.
  if (primary->replicas.empty()) set_flag(primary->flags, NodeFlag::migrate_to, false);
}

void Topology::make_primary(Node& node) {
  if (node.is_primary()) return;
  if (node.primary) node.flags |= NodeFlag::migrate_to;
  leave_primary(node);
  node.flags = without(node.flags, NodeFlag::replica) | NodeFlag::primary;
  note_change();
}

void Topology::make_replica(Node& node, Node* primary) {
  hand_over_slots(node, nullptr);
  for (auto* open_slots : {&migrating, &importing}) {
    if (&node == myself_) open_slots->clear();
    // The slot's keys are still on two shards, and the mark is what tells an operator so.
    for (auto& [slot, other] : *open_slots) {
      if (other == &node && primary && primary != myself_ && primary->shard == node.shard) other = primary;
    }
  }
  leave_primary(node);
  node.flags = without(node.flags, NodeFlag::primary | NodeFlag::migrate_to) | NodeFlag::replica;
  note_change();
  if (!primary) return;
  node.primary = primary;
  node.shard = primary->shard;
  primary->replicas.push_back(&node);
  primary->flags |= NodeFlag::migrate_to;
}

void Topology::set_shard(Node& node, const NodeId& shard) {
  if (node.shard == shard) return;
  node.shard = shard;
  for (Node* replica : node.replicas) replica->shard = shard;
  note_change();
}

void Topology::assign(Slot slot, Node* node) {
  Node* before = std::exchange((*owners_)[slot], node);
  unclaimed.erase(slot);
  if (before) --before->slot_count;
  // A new primary is given a spare replica if the others have replicas.
  if (node && ++node->slot_count == 1 && std::ranges::any_of(nodes_, &Node::primary))
    node->flags |= NodeFlag::migrate_to;
  if (cached_head_ == before || cached_head_ == node) cached_head_ = nullptr;
  note_change();
}

void Topology::hand_over_slots(const Node& from, Node* to) {
  for (const Slot slot : slots_of(from)) assign(slot, to);
}

SlotSet Topology::slots_of(const Node& node) const {
  SlotSet slots;
  std::size_t left = node.slot_count;
  for (Slot slot = 0; left > 0; ++slot) {
    if (owner(slot) != &node) continue;
    slots.insert(slot);
    --left;
  }
  return slots;
}

const SlotSet& Topology::slots_of_my_shard() const {
  const Node& head = myself_->head();
  if (std::exchange(cached_head_, &head) != &head) cached_slots_ = slots_of(head);
  return cached_slots_;
}

std::size_t Topology::voter_count() const {
  return static_cast<std::size_t>(std::ranges::count_if(nodes_, &Node::is_voter));
}

Epoch Topology::highest_epoch() const {
  return std::max(current_epoch, std::ranges::max(nodes_, {}, &Node::config_epoch)->config_epoch);
}

void Topology::take_new_epoch() {
  myself_->config_epoch = current_epoch = highest_epoch() + 1;
  note_change();
}

}  // namespace aerie::cluster
