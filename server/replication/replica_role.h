#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/net/resolver.h"
#include "server/persistence/load.h"
#include "server/replication/parts.h"
#include "server/replication/replicas.h"
#include "server/replication/replication_stream.h"

namespace aerie {

// This server's role, and as a replica its link to the primary: one attempt after another, each of which
// connects, shakes hands, takes a full copy if it must, and applies the stream.
class Follower {
 public:
  // Told whether the other server has taken over as the primary.
  using Takeover = std::function<void(bool has_agreed)>;

  // `on_change` is called when is_replica() or is_linked() may have changed.
  Follower(const ReplicationParts& parts, History& history, Replicas& replicas, ReplicationCounters& counters,
           std::function<void()> on_change);
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower();

  bool is_replica() const { return parts_.settings.replicaof.has_value(); }
  bool is_linked() const;
  // As ROLE names it.
  std::string_view state() const;

  // With `takeover`, the other server is this one's replica until it agrees to swap roles.
  void follow(const HostAndPort& primary, Takeover takeover = {});
  void promote();
  // Ends the attempt that is going on. Another follows, unless the server stops.
  void disconnect();
  void acknowledge_soon();

  // At the end of each turn. Throws a std::runtime_error if `propagation-error-behavior` says to stop.
  void advance(std::chrono::nanoseconds share) {
    if (is_replica() || ended_) advance_as_replica(share);
  }
  bool has_backlog() const;
  void every_second();
  void report(InfoFields& fields) const;

 private:
  struct Attempt;

  void advance_as_replica(std::chrono::nanoseconds share);
  bool is_kept_off_by_disk() const;
  void begin_attempt();
  void advance_attempt(Attempt& attempt, Clock::Steady deadline);
  void shake_hands(Attempt& attempt);
  void take_copy(Attempt& attempt, Clock::Steady deadline);
  void finish_load(Attempt& attempt, const LoadResult& result);
  void start_stream(Attempt& attempt);
  void lose(const std::string& cause);
  void note_error(const std::string& description);
  void release_blocked_clients();

  const ReplicationParts& parts_;
  History& history_;
  Replicas& replicas_;
  ReplicationCounters& counters_;
  std::function<void()> on_change_;
  Takeover takeover_;
  Resolver resolver_;
  std::unique_ptr<Attempt> attempt_;
  // One that a command has ended lasts until the end of the turn.
  std::unique_ptr<Attempt> ended_;

  Clock::Steady next_attempt_;
  int failures_ = 0;
  std::uint64_t current_attempts_ = 0;
  std::uint64_t total_attempts_ = 0;
  // When the link last came up or went down.
  std::optional<Clock::Steady> last_change_;
  // In the breaks of the link that have ended.
  std::chrono::nanoseconds time_disconnected_{0};
  std::string link_error_;
  // Of commands that could not be applied since the last full copy.
  std::uint64_t apply_errors_ = 0;
  std::string apply_error_;
  Clock::Steady last_logged_error_;
  bool must_stop_ = false;
};

}  // namespace aerie
