#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "eventloop/event_loop.h"
#include "server/engine/engine.h"
#include "server/session/sessions.h"

namespace aerie {

// Holds clients' commands back, all or only those that replicas might get something from. Meanwhile no key is
// expired or evicted either, so the replication stream stands still. Replicas' own commands always pass.
class Pause final : private SessionObserver {
 public:
  // Each has a pause of its own, and the strictest applies.
  enum class Cause : std::uint8_t { client_command, failover, shutdown, slot_handover };
  enum class Extent : std::uint8_t { nothing, writes, everything };

  Pause(eventloop::EventLoop& loop, const Clock& clock, Engine& engine, Dataset& dataset, Sessions& sessions);
  Pause(const Pause&) = delete;
  ~Pause();

  // Without a duration it lasts until end(). A cause's pause only ever gets stricter and longer by this.
  void begin(Cause cause, Extent extent, std::optional<std::chrono::milliseconds> duration = std::nullopt);
  void end(Cause cause);

  Extent extent() const;
  bool is_on(Cause cause) const {
    return terms_.at(static_cast<std::size_t>(cause)).extent != Extent::nothing;
  }
  std::size_t held_count() const { return held_.size(); }

 private:
  struct Term {
    Extent extent = Extent::nothing;
    Clock::Steady until = Clock::Steady::min();
    std::optional<eventloop::TimerId> timer;
  };

  void on_finish(Session& session) override { held_.erase(&session); }
  Verdict admit(const Request& request);
  void cancel_timer(Term& term);
  void apply();

  eventloop::EventLoop& loop_;
  const Clock& clock_;
  Engine& engine_;
  Dataset& dataset_;
  Sessions& sessions_;
  std::array<Term, 4> terms_;
  // With each one's place in line.
  std::unordered_map<Session*, std::uint64_t> held_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace aerie
