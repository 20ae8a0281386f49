#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/engine/pause.h"
#include "server/replication/replica_role.h"
#include "server/replication/replicas.h"
#include "server/replication/replication_stream.h"

namespace aerie {

// FAILOVER: pauses writes until a replica has all of them, and then swaps roles with it.
class Failover {
 public:
  struct Parts {
    Clock& clock;
    Pause& pause;
  };

  struct Plan {
    // Without one, the first replica that catches up.
    std::optional<HostAndPort> target;
    std::optional<std::chrono::milliseconds> timeout;
    // When the time is up, the target takes over although it lacks writes.
    bool is_forced = false;
  };

  Failover(const Parts& parts, const ReplicationStream& stream, Replicas& replicas, ReplicaRole& role)
      : parts_(parts), stream_(stream), replicas_(replicas), role_(role) {}

  bool is_going_on() const { return state_ != State::none; }
  // As INFO names it.
  std::string_view state() const;

  // Fails, as a command does, if it cannot begin.
  void begin(const Plan& plan);
  void abort(std::string_view cause);
  // At the end of each turn.
  void advance() {
    if (state_ == State::waiting) look_for_successor();
  }

 private:
  enum class State : std::uint8_t { none, waiting, swapping };

  void look_for_successor();
  void swap_with(const HostAndPort& successor);
  void end();

  Parts parts_;
  const ReplicationStream& stream_;
  Replicas& replicas_;
  ReplicaRole& role_;
  State state_ = State::none;
  Plan plan_;
  Clock::Steady start_;
};

}  // namespace aerie
