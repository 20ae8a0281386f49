#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "server/replication/parts.h"
#include "server/replication/replica.h"
#include "server/replication/replication_stream.h"
#include "server/session/sessions.h"

namespace aerie {

// The replicas of this server, which may itself be one.
class Replicas final : private SessionObserver {
 public:
  // Where a replica is, as it says with PSYNC. An id of "?" asks for a full copy.
  struct Claim {
    std::string_view id;
    Offset offset;
  };

  Replicas(const ReplicationParts& parts, History& history, ReplicationCounters& counters);
  Replicas(const Replicas&) = delete;
  Replicas& operator=(const Replicas&) = delete;
  ~Replicas();

  Introduction& introduction_of(const Session& session) { return introductions_[session.id]; }
  // Makes a replica of a client that has no unsent replies. SYNC makes no claim.
  void admit(Session& session, std::optional<Claim> claim);
  void acknowledge(const Session& session, Offset applied, Offset synced);
  // At the end of this turn, and once for all who ask.
  void ask_for_acknowledgements() { wants_acknowledgements_ = true; }
  void drop_all(std::string_view cause);

  // At the end of each turn.
  // They share `time_to_send`.
  void advance(std::chrono::nanoseconds time_to_send);
  // While `is_quiet` no ping goes into the stream.
  void every_second(bool is_quiet);

  // By the ids of their sessions.
  const std::map<std::uint64_t, Replica>& all() const { return by_id_; }
  template <class Test>
  std::int64_t count_online(Test passes) const {
    std::int64_t count = 0;
    for (const auto& [id, replica] : by_id_)
      count += replica.state() == Replica::State::online && passes(replica);
    return count;
  }
  // Those that count for `min-replicas-to-write`.
  std::int64_t count_good() const;
  // Grows with each acknowledgement.
  std::uint64_t acknowledgements() const { return acknowledgements_; }
  void report(InfoFields& fields) const;

  // Has a session's connection send this from now on.
  std::function<void(Session&, Outflow&)> divert;

 private:
  void on_finish(Session& session) override;
  void start_anew(Replica& replica);
  std::shared_ptr<OutgoingCopy> copy_for(const Introduction& newcomer);

  const ReplicationParts& parts_;
  History& history_;
  ReplicationCounters& counters_;
  std::map<std::uint64_t, Introduction> introductions_;
  std::map<std::uint64_t, Replica> by_id_;
  std::uint64_t copies_ = 0;
  std::uint64_t acknowledgements_ = 0;
  bool wants_acknowledgements_ = false;
  Clock::Steady last_ping_;
  // When the history was last of use to a replica, or to this server as one.
  Clock::Steady last_needed_;
};

}  // namespace aerie
