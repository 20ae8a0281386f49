#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>

#include "server/cluster/gossip/peers.h"

namespace aerie::cluster {

// How a replica takes its primary's place, from all three sides: the candidate, a voter, and a primary that
// hands over. A candidate asks for votes in a new epoch, each voter gives one in an epoch, and a majority
// wins.
class Failover {
 public:
  enum class Kind : std::uint8_t {
    orderly,   // The primary stops writes, and the replica catches up first.
    forced,    // Without the primary.
    takeover,  // Without the voters too.
  };
  static constexpr std::chrono::seconds manual_timeout{5};

  Failover(const Environment& environment, Messenger& messenger, Peers& peers)
      : env_(environment), messenger_(messenger), peers_(peers) {}

  // For a replica whose primary is known.
  void start_manually(Kind kind);
  void on_handover_request(Node& replica);
  void on_primary_paused(std::uint64_t offset);
  void on_vote_request(const Node& candidate, const Message& request);
  void on_vote(const Node& voter, const Message& vote);

  // Whether advance() should follow each turn of the loop, and not only each tick.
  bool is_manual() const { return manual_ || handover_; }
  void advance();
  void tick();
  // When this node's role or primary changes.
  void reset();

 private:
  struct Election {
    Time start;
    std::size_t rank = 0;
    // From when votes have been asked for.
    std::optional<Epoch> epoch;
    std::set<NodeId> voters;
  };
  struct Manual {
    Time deadline;
    std::optional<std::uint64_t> primary_offset;
    bool may_start = false;
  };
  struct Handover {
    NodeId replica;
    Time deadline;
    bool has_told_offset = false;
  };

  void advance_handover(Handover& handover);
  void advance_manual(Manual& manual);
  bool is_candidate();
  std::string_view why_unfit() const;
  std::size_t rank() const;
  void schedule_election();
  void advance_election(Election& election);
  void ask_for_votes(Election& election);
  void take_over();
  std::string_view why_no_vote(const Node& candidate, const Message& request) const;
  std::chrono::milliseconds election_timeout() const;

  const Environment& env_;
  Messenger& messenger_;
  Peers& peers_;
  std::optional<Election> election_;
  std::optional<Manual> manual_;
  std::optional<Handover> handover_;
  Time last_complaint_;
};

}  // namespace aerie::cluster
