#include "server/cluster/gossip/failover.h"

#include <algorithm>
#include <utility>

#include "server/process/log.h"

namespace aerie::cluster {

using namespace std::chrono_literals;

void Failover::start_manually(Kind kind) {
  reset();
  if (kind == Kind::takeover) {
    log::notice("Taking over the master (user request)");
    env_.topology.take_new_epoch();
    return take_over();
  }
  log::notice("{} failover user request accepted", kind == Kind::forced ? "Forced" : "Manual");
  manual_ = {.deadline = env_.now() + manual_timeout, .may_start = kind == Kind::forced};
  if (kind == Kind::orderly)
    messenger_.send(env_.myself().primary->outbound, messenger_.compose(MessageType::manual_failover_start));
}

void Failover::reset() {
  election_.reset();
  manual_.reset();
  handover_.reset();
  messenger_.is_handing_over = false;
}

void Failover::on_handover_request(Node& replica) {
  if (replica.primary != &env_.myself()) return;
  log::notice("Manual failover requested by replica {}", replica.id.view());
  // Longer than the replica tries, so that the news of a late win comes before any write.
  handover_ = {.replica = replica.id, .deadline = env_.now() + manual_timeout + 1s};
  messenger_.is_handing_over = true;
}

void Failover::on_primary_paused(std::uint64_t offset) {
  if (manual_) manual_->primary_offset = offset;
}

void Failover::tick() {
  // The replica is told again, in case a link was down.
  if (handover_) handover_->has_told_offset = false;
  advance();
}

void Failover::advance() {
  if (handover_) advance_handover(*handover_);
  if (manual_) advance_manual(*manual_);
  if (!is_candidate()) return;
  if (!election_ || env_.now() - election_->start > 2 * election_timeout()) schedule_election();
  advance_election(election_.value());
}

void Failover::advance_handover(Handover& handover) {
  Node* replica = env_.topology.find(handover.replica);
  if (!replica || env_.now() > handover.deadline) {
    log::warning("Manual failover timed out");
    return reset();
  }
  if (env_.host.data_state().is_paused && !std::exchange(handover.has_told_offset, true))
    peers_.ping(*replica);
}

void Failover::advance_manual(Manual& manual) {
  if (env_.now() > manual.deadline) {
    log::warning("Manual failover timed out");
    return reset();
  }
  if (manual.may_start || !manual.primary_offset) return;
  const DataState data = env_.host.data_state();
  manual.may_start = data.age && !data.has_diverged && data.offset >= *manual.primary_offset;
  if (!manual.may_start) return;
  log::notice("All master replication stream processed, manual failover can start");
  election_.reset();
}

bool Failover::is_candidate() {
  const Node* primary = env_.myself().primary;
  if (!primary || primary->slot_count == 0) return false;
  if (manual_ && manual_->may_start) return true;
  if (!primary->is(NodeFlag::failed) || env_.settings.cluster_replica_no_failover) return false;
  const std::string_view cause = why_unfit();
  if (!cause.empty() && env_.now() - last_complaint_ > 10s) {
    last_complaint_ = env_.now();
    log::warning("Currently unable to failover: {}. CLUSTER FAILOVER FORCE overrides that", cause);
  }
  return cause.empty();
}

std::string_view Failover::why_unfit() const {
  const DataState data = env_.host.data_state();
  if (data.has_diverged) return "this replica has failed to apply a write";
  const int factor = env_.settings.cluster_replica_validity_factor;
  if (factor == 0) return {};
  if (!data.age) return "this replica has not been in sync with its master since it started to follow it";
  // Noticing the failure has itself taken a node timeout.
  const auto excess = *data.age - env_.node_timeout() - env_.settings.repl_ping_replica_period;
  return excess / factor > env_.node_timeout()
             ? "its data is older than cluster-replica-validity-factor allows"
             : "";
}

// The number of replicas that have more of the data, and should go first.
std::size_t Failover::rank() const {
  const std::uint64_t offset = env_.host.data_state().offset;
  return static_cast<std::size_t>(
      std::ranges::count_if(env_.myself().primary->replicas, [offset](const Node* other) {
        return !other->is(NodeFlag::myself | NodeFlag::no_failover | NodeFlag::failed) &&
               other->offset > offset;
      }));
}

std::chrono::milliseconds Failover::election_timeout() const {
  return std::max(2 * env_.node_timeout(), 2000ms);
}

void Failover::schedule_election() {
  Election& election = election_.emplace(Election{.start = env_.now()});
  // The operator has chosen this replica.
  if (manual_) return;
  // The fixed part lets the news of the failure reach the voters, and the random one keeps candidates apart.
  election.start += 500ms + std::chrono::milliseconds(env_.random.below(500));
  log::notice("Start of election delayed for {} milliseconds (rank #{}, offset {})",
              (election.start - env_.now()).count() + 1000 * static_cast<std::int64_t>(rank()), rank(),
              env_.host.data_state().offset);
  messenger_.broadcast_pong([this](const Node& node) { return node.primary == env_.myself().primary; });
}

void Failover::advance_election(Election& election) {
  if (!election.epoch) {
    // The other replicas' latest offsets may only now come in.
    if (const std::size_t behind = manual_ ? 0 : rank(); behind > election.rank)
      election.start += 1s * (behind - std::exchange(election.rank, behind));
    if (env_.now() >= election.start) ask_for_votes(election);
  } else if (env_.now() - election.start <= election_timeout() &&
             election.voters.size() >= env_.topology.quorum()) {
    log::notice("Failover election won for epoch {}: I'm the new master", *election.epoch);
    env_.myself().config_epoch = std::max(env_.myself().config_epoch, *election.epoch);
    take_over();
  }
}

void Failover::ask_for_votes(Election& election) {
  election.start = env_.now();
  election.epoch = ++env_.topology.current_epoch;
  env_.topology.note_change();
  log::notice("Starting a failover election for epoch {}", *election.epoch);
  Message request = messenger_.compose(MessageType::vote_request);
  set_flag(request.flags, MessageFlag::force_vote, manual_ && manual_->may_start);
  messenger_.broadcast(request);
}

void Failover::take_over() {
  Node& myself = env_.myself();
  const Node& old_primary = *myself.primary;
  env_.topology.make_primary(myself);
  env_.topology.hand_over_slots(old_primary, &myself);
  reset();
  messenger_.broadcast_pong();
}

void Failover::on_vote(const Node& voter, const Message& vote) {
  // A voter's epoch is the candidate's as it votes, which tells a late vote of another election from this
  // one's.
  if (!election_ || election_->epoch != vote.current_epoch || !voter.is_voter()) return;
  election_->voters.insert(voter.id);
  advance();
}

void Failover::on_vote_request(const Node& candidate, const Message& request) {
  if (!env_.myself().is_voter()) return;
  if (const std::string_view cause = why_no_vote(candidate, request); !cause.empty())
    return log::warning("Failover auth denied to {} for epoch {}: {}", candidate.id.view(),
                        request.current_epoch, cause);
  env_.topology.last_vote_epoch = env_.topology.current_epoch;
  env_.topology.note_change();
  candidate.primary->voted_at = env_.now();
  log::notice("Failover auth granted to {} for epoch {}", candidate.id.view(), request.current_epoch);
  messenger_.send(candidate.outbound, messenger_.compose(MessageType::vote));
}

std::string_view Failover::why_no_vote(const Node& candidate, const Message& request) const {
  const Topology& topology = env_.topology;
  if (request.current_epoch < topology.current_epoch) return "that epoch has passed";
  if (topology.last_vote_epoch >= topology.current_epoch) return "already voted in it";
  if (!candidate.primary || candidate.primary->id != request.primary)
    return "it is not known as that master's replica";
  if (!has(request.flags, MessageFlag::force_vote)) {
    if (!candidate.primary->is(NodeFlag::failed)) return "its master is up";
    // The winner's news needs time to spread.
    if (env_.now() - candidate.primary->voted_at < 2 * env_.node_timeout())
      return "voted for a replica of that master lately";
  }
  for (const Slot slot : request.claim.slots) {
    const Node* owner = topology.owner(slot);
    if (owner && owner->config_epoch > request.claim.epoch && !topology.unclaimed.contains(slot))
      return "one of its slots has an owner with a later epoch";
  }
  return {};
}

}  // namespace aerie::cluster
