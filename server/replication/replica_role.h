#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "eventloop/event_loop.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/engine/blocking.h"
#include "server/engine/engine.h"
#include "server/engine/shutdown.h"
#include "server/info/counters.h"
#include "server/net/resolver.h"
#include "server/net/tls_contexts.h"
#include "server/persistence/load.h"
#include "server/replication/counters.h"
#include "server/replication/replicas.h"
#include "server/replication/replication_stream.h"
#include "server/session/sessions.h"

namespace aerie {

class Persistence;

// This server's role, and as a replica its link to the primary: one attempt after another, each of which
// connects, shakes hands, makes a full sync if it must, and applies the stream.
class ReplicaRole {
 public:
  struct Parts {
    const Settings& settings;
    eventloop::EventLoop& loop;
    Clock& clock;
    Counters& counters;
    Sessions& sessions;
    Dataset& dataset;
    Blocking& blocking;
    Engine& engine;
    Shutdown& shutdown;
    const TlsContexts& tls;
    Persistence& persistence;
  };

  // Told whether the other server has taken over as the primary.
  using Takeover = std::function<void(bool has_agreed)>;

  // `on_change` is called when is_replica() or is_linked() may have changed.
  ReplicaRole(const Parts& parts, ReplicationStream& stream, Replicas& replicas,
              ReplicationCounters& counters, std::function<void()> on_change);
  ReplicaRole(const ReplicaRole&) = delete;
  ReplicaRole& operator=(const ReplicaRole&) = delete;
  ~ReplicaRole();

  // None while this server is a primary.
  const std::optional<HostAndPort>& primary() const { return primary_; }
  bool is_replica() const { return primary_.has_value(); }
  bool is_linked() const;
  // Whether the link has ever been up since this server became a replica.
  bool has_synced() const { return last_change_.has_value(); }
  // When the primary was last heard from, while linked.
  Clock::Steady last_heard() const;
  // From the answer to PSYNC until the snapshot has been loaded.
  bool is_full_syncing() const;
  // Whether the old data is served meanwhile.
  bool serves_during_full_sync() const;
  // As ROLE names it.
  std::string_view state() const;

  // The error that sends a client to the primary.
  std::string redirection() const;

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
  bool loads_without_file() const;
  void receive_rdb(Attempt& attempt, Clock::Steady deadline);
  void finish_load(Attempt& attempt, const LoadResult& result);
  void start_stream(Attempt& attempt);
  bool has_wasted_full_sync() const;
  void explain_back_off();
  void lose(const std::string& cause);
  void note_error(const std::string& description);
  void release_blocked_clients();

  Parts parts_;
  ReplicationStream& stream_;
  Replicas& replicas_;
  ReplicationCounters& counters_;
  std::function<void()> on_change_;
  std::optional<HostAndPort> primary_;
  Takeover takeover_;
  Resolver resolver_;
  std::unique_ptr<Attempt> attempt_;
  // One that a command has ended lasts until the end of the turn.
  std::unique_ptr<Attempt> ended_;

  Clock::Steady next_attempt_;
  int failures_ = 0;
  // Full syncs in a row that this server could not use.
  int wasted_syncs_ = 0;
  Clock::Steady last_explained_;
  std::uint64_t current_attempts_ = 0;
  std::uint64_t total_attempts_ = 0;
  // When the link last came up or went down.
  std::optional<Clock::Steady> last_change_;
  // In the breaks of the link that have ended.
  std::chrono::nanoseconds time_disconnected_{0};
  std::string link_error_;
  // Of commands that could not be applied since the last full sync.
  std::uint64_t apply_errors_ = 0;
  std::string apply_error_;
  Clock::Steady last_logged_error_;
  bool must_stop_ = false;
};

}  // namespace aerie
