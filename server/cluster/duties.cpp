#include "server/cluster/duties.h"

#include <utility>

#include "server/cluster/trim.h"
#include "server/messaging/pubsub.h"
#include "server/process/log.h"
#include "server/replication/replication.h"

namespace aerie::cluster {

void Duties::apply() {
  seen_ = state();
  parts_.engine.gates.settled_slots = router_.settled_slots();
  parts_.dataset.hide_slots(slots_of_other_shards());
  // First, since a change of role would only tell them that their wait has ended.
  reroute_blocked_clients();
  take_role();

  const SlotSet gone =
      std::exchange(shard_slots_, topology_.slots_of_my_shard()) - topology_.slots_of_my_shard();
  if (!gone.empty()) {
    parts_.pubsub.close_shard_channels(gone);
    stats_.reset(gone);
  }
  migrations_.on_topology_change();
  // A replica waits for its primary to drop them, which may die first.
  if (topology_.myself().is_primary())
    trim(std::exchange(member_.claims.lost, {}) - shard_slots_, parts_.dataset, parts_.propagator,
         parts_.engine);

  if (seen_.is_handing_over) {
    parts_.pause.begin(Pause::Cause::failover, Pause::Extent::writes);
  } else if (parts_.pause.is_on(Pause::Cause::failover)) {
    parts_.pause.end(Pause::Cause::failover);
  }
}

void Duties::reroute_blocked_clients() const {
  for (const Request& request : parts_.blocking.waiting_for_keys()) {
    if (const std::optional<std::string> error = router_.reroute(request))
      parts_.blocking.release(request.session, [&](ReplyWriter& reply) { reply.error(*error); });
  }
}

void Duties::take_role() {
  ReplicaRole& role = parts_.replication.role;
  const Node& myself = topology_.myself();
  const std::optional<NodeId> primary = myself.primary ? std::optional(myself.primary->id) : std::nullopt;
  const bool is_new_primary = std::exchange(primary_, primary) != primary;
  const bool is_same_shard = std::exchange(shard_, myself.shard) == myself.shard;
  if (!myself.is_replica()) {
    if (role.is_replica()) role.promote();
    return;
  }
  if (is_new_primary && !is_same_shard) {
    in_step_at_.reset();
  } else if (!role.is_replica()) {
    in_step_at_ = parts_.clock.steady();
  }
  const Address address = myself.primary ? myself.primary->address : Address();
  const HostAndPort wanted{address.ip, parts_.settings.tls_replication ? address.tls_port : address.port};
  if (is_new_primary || role.primary() != wanted) role.follow(wanted);
}

SlotSet Duties::slots_of_other_shards() const {
  SlotSet slots;
  for (Slot slot = 0; slot < slot_count; ++slot) {
    const Node* owner = topology_.owner(slot);
    if (owner && owner != &topology_.myself().head()) slots.insert(slot);
  }
  for (const auto& [slot, source] : topology_.importing) slots.erase(slot);
  return slots;
}

void Duties::check_loaded_keys() {
  if (topology_.myself().is_replica()) return;
  for (const Slot slot : parts_.dataset.database(0).slots().occupied()) {
    if (!topology_.owner(slot) && !topology_.importing.contains(slot))
      topology_.assign(slot, &topology_.myself());
  }
  // They are left from a migration that was cut short.
  trim(slots_of_other_shards(), parts_.dataset, parts_.propagator, parts_.engine);
}

void Duties::tick() {
  member_.claims.lost = member_.claims.lost & parts_.dataset.database(0).slots().occupied();
}

void Duties::note_replication() {
  if (const ReplicaRole& role = parts_.replication.role; role.is_linked()) in_step_at_ = role.last_heard();
}

DataState Duties::data_state() const {
  const Replication& replication = parts_.replication;
  DataState state{.offset = static_cast<std::uint64_t>(replication.stream.sound_offset()),
                  .has_diverged = replication.stream.has_diverged(),
                  // A busy script may still write.
                  .is_paused = parts_.pause.is_on(Pause::Cause::failover) && !parts_.engine.is_running()};
  if (!replication.role.is_replica()) return state;
  if (in_step_at_)
    state.age = std::chrono::floor<std::chrono::milliseconds>(parts_.clock.steady() - *in_step_at_);
  if (!in_step_at_ || replication.role.is_full_syncing()) state.offset = 0;
  return state;
}

}  // namespace aerie::cluster
