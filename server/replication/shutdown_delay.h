#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/engine/blocking.h"
#include "server/engine/engine.h"
#include "server/engine/pause.h"
#include "server/engine/shutdown.h"
#include "server/replication/replicas.h"
#include "server/replication/replication_stream.h"
#include "server/session/sessions.h"

namespace aerie {

class Call;

// Puts a shutdown off, with writes paused, until the replicas have caught up or `shutdown-timeout` has
// passed.
class ShutdownDelay {
 public:
  struct Parts {
    const Settings& settings;
    Clock& clock;
    Sessions& sessions;
    Blocking& blocking;
    Engine& engine;
    Pause& pause;
    Shutdown& shutdown;
  };

  enum class Outcome : std::uint8_t { stopping, refused, waiting };
  static constexpr std::string_view refusal = "ERR Errors trying to SHUTDOWN. Check logs.";

  ShutdownDelay(const Parts& parts, const ReplicationStream& stream, Replicas& replicas)
      : parts_(parts), stream_(stream), replicas_(replicas) {}

  // As Shutdown::request(), unless it must wait.
  Outcome request(ShutdownFlag flags);
  bool is_waiting() const { return is_waiting_; }
  // Blocks the call. It gets the refusal if the server goes on after all.
  void await(Call& call);
  void abort();
  // At the end of each turn.
  void advance() {
    if (is_waiting_ && (count_lagging() == 0 || parts_.clock.steady() >= deadline_)) stop();
  }

 private:
  std::int64_t count_lagging() const;
  Outcome stop();
  void end_wait();

  Parts parts_;
  const ReplicationStream& stream_;
  Replicas& replicas_;
  bool is_waiting_ = false;
  ShutdownFlag flags_ = ShutdownFlag::none;
  Offset goal_ = 0;
  Clock::Steady deadline_;
  // The ids of the blocked sessions, each with its count of commands, which goes up when its wait ends.
  std::map<std::uint64_t, std::uint64_t> callers_;
};

}  // namespace aerie
