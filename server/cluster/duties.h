#pragma once

#include <cstdint>
#include <optional>

#include "server/cluster/migration/migrations.h"
#include "server/cluster/router.h"
#include "server/cluster/slot_stats.h"

namespace aerie::cluster {

// Has the server do what the topology says of this node: replicate or be a primary, serve its slots, and let
// go of the keys, blocked clients and subscribers of the others.
class Duties {
 public:
  Duties(const Parts& parts, Topology& topology, Member& member, const Router& router, Migrations& migrations,
         SlotStats& stats)
      : parts_(parts),
        topology_(topology),
        member_(member),
        router_(router),
        migrations_(migrations),
        stats_(stats) {}

  // Before any client's command that follows a change. No key may be open.
  void update() {
    if (seen_ != state()) apply();
  }
  // Once the data is loaded: squares it with the slots.
  void check_loaded_keys();
  void tick();
  // At the end of each turn.
  void note_replication();
  DataState data_state() const;

 private:
  struct State {
    std::uint64_t version = 0;
    bool cluster_is_up = false;
    bool is_handing_over = false;
    bool replicates_with_tls = false;

    bool operator==(const State&) const = default;
  };

  State state() const {
    return {topology_.version(), member_.is_cluster_up(), member_.messenger.is_handing_over,
            parts_.settings.tls_replication};
  }
  void apply();
  void reroute_blocked_clients() const;
  void take_role();
  SlotSet slots_of_other_shards() const;

  const Parts& parts_;
  Topology& topology_;
  Member& member_;
  const Router& router_;
  Migrations& migrations_;
  SlotStats& stats_;
  State seen_;
  // As of the last change.
  SlotSet shard_slots_;
  NodeId shard_;
  std::optional<NodeId> primary_;
  // When the data was last known to be this shard's, and current.
  std::optional<Clock::Steady> in_step_at_;
};

}  // namespace aerie::cluster
