#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/info/counters.h"
#include "server/replication/counters.h"
#include "server/replication/replica.h"
#include "server/replication/replication_stream.h"
#include "server/session/sessions.h"

namespace aerie {

class Scripting;
class Persistence;

// The replicas of this server, which may itself be one.
class Replicas final : private SessionObserver {
 public:
  struct Parts {
    const Settings& settings;
    Clock& clock;
    Counters& counters;
    Sessions& sessions;
    Scripting& scripting;
    Persistence& persistence;
  };

  // Where a replica is, as it says with PSYNC. An id of "?" asks for a full sync.
  struct PsyncRequest {
    std::string_view id;
    Offset offset;
  };

  Replicas(const Parts& parts, ReplicationStream& stream, ReplicationCounters& counters);
  Replicas(const Replicas&) = delete;
  Replicas& operator=(const Replicas&) = delete;
  ~Replicas();

  ReplicaDetails& details_of(const Session& session) { return details_by_id_[session.id]; }
  // Makes a replica of a client that has no unsent replies. SYNC brings no request.
  void admit(Session& session, std::optional<PsyncRequest> psync);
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

 private:
  void on_finish(Session& session) override;
  void drop_those_that_stall();
  void start_full_sync(Replica& replica);
  std::shared_ptr<OutgoingRdb> rdb_for(const ReplicaDetails& newcomer);

  Parts parts_;
  ReplicationStream& stream_;
  ReplicationCounters& counters_;
  std::map<std::uint64_t, ReplicaDetails> details_by_id_;
  std::map<std::uint64_t, Replica> by_id_;
  std::uint64_t rdbs_made_ = 0;
  std::uint64_t acknowledgements_ = 0;
  bool wants_acknowledgements_ = false;
  int stalls_ = 0;
  Clock::Steady last_stall_;
  Clock::Steady last_ping_;
  // When the stream was last of use to a replica, or to this server as one.
  Clock::Steady last_needed_;
};

// As INFO names it.
std::string_view name_of(Replica::State state);

}  // namespace aerie
