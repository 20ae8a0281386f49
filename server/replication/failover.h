#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/replication/parts.h"
#include "server/replication/replica_role.h"
#include "server/replication/replicas.h"
#include "server/replication/replication_stream.h"

namespace aerie {

// FAILOVER: pauses writes until a replica has all of them, and then swaps roles with it.
class Failover {
 public:
  struct Plan {
    // Without one, the first replica that catches up.
    std::optional<HostAndPort> target;
    std::optional<std::chrono::milliseconds> timeout;
    // When the time is up, the target takes over although it lacks writes.
    bool is_forced = false;
  };

  Failover(const ReplicationParts& parts, const History& history, Replicas& replicas, Follower& follower)
      : parts_(parts), history_(history), replicas_(replicas), follower_(follower) {}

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

  const ReplicationParts& parts_;
  const History& history_;
  Replicas& replicas_;
  Follower& follower_;
  State state_ = State::none;
  Plan plan_;
  Clock::Steady start_;
};

}  // namespace aerie
