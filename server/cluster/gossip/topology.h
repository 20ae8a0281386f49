#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "server/cluster/gossip/node.h"

namespace aerie::cluster {

// The nodes, their roles and their slots: all that nodes.conf keeps. It keeps them consistent, and decides
// nothing.
class Topology {
 public:
  // A primary that knows no other node.
  Topology(const NodeId& id, const NodeId& shard);

  Node& myself() const { return *myself_; }
  // In no order. It includes myself().
  std::span<Node* const> nodes() const { return nodes_; }
  Node* find(const NodeId& id) const;
  // For an ID as a user has typed it.
  Node* find(std::string_view id) const;
  // The ID must be new.
  Node& add(const NodeId& id, NodeFlag flags);
  void rename(Node& node, const NodeId& id);
  // With all that refers to it.
  void remove(Node& node);

  void make_primary(Node& node);
  // It loses its slots. `primary` is null if that is not known.
  void make_replica(Node& node, Node* primary);
  // Its replicas follow.
  void set_shard(Node& node, const NodeId& shard);

  Node* owner(Slot slot) const { return (*owners_)[slot]; }
  // Null leaves the slot unassigned.
  void assign(Slot slot, Node* node);
  void hand_over_slots(const Node& from, Node* to);
  SlotSet slots_of(const Node& node) const;
  // Calls visit(owner, range) for each run of slots that one node has.
  template <class Visit>
  void for_each_range(Visit visit) const {
    for (Slot first = 0, end = 0; first < slot_count; first = end) {
      while (end < slot_count && owner(end) == owner(first)) ++end;
      if (const Node* node = owner(first)) visit(*node, SlotRange{first, static_cast<Slot>(end - 1)});
    }
  }
  // Those of myself().head().
  const SlotSet& slots_of_my_shard() const;
  // The number of primaries that have slots, and more than half of that.
  std::size_t voter_count() const;
  std::size_t quorum() const { return voter_count() / 2 + 1; }

  // Gives this node a config epoch that is higher than any that it knows.
  void take_new_epoch();
  Epoch highest_epoch() const;

  // It grows with every change.
  std::uint64_t version() const { return version_; }
  void note_change() { ++version_; }

  Epoch current_epoch = 0;
  Epoch last_vote_epoch = 0;
  // By CLUSTER SETSLOT: the slots whose keys are being moved one by one, each with the other node.
  std::map<Slot, Node*> migrating;
  std::map<Slot, Node*> importing;
  // Slots whose owner has stopped claiming them. They stay its own until another node claims them.
  SlotSet unclaimed;

 private:
  static void leave_primary(Node& node);

  std::unordered_map<NodeId, std::unique_ptr<Node>, NodeId::Hash> by_id_;
  std::vector<Node*> nodes_;
  std::unique_ptr<std::array<Node*, slot_count>> owners_ = std::make_unique<std::array<Node*, slot_count>>();
  std::uint64_t version_ = 1;
  Node* myself_;
  // Every message has these. They are those of `cached_head_`.
  mutable SlotSet cached_slots_;
  mutable const Node* cached_head_ = nullptr;
};

}  // namespace aerie::cluster
