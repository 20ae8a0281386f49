#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

#include "base/clock.h"
#include "server/command/command_table.h"
#include "server/config/settings.h"
#include "server/info/counters.h"
#include "server/info/info.h"
#include "server/info/rate.h"
#include "server/monitoring/stalls.h"

namespace aerie {

// Times the turns of the event loop, from waking to going back to sleep, for INFO.
class LoopMeter {
 public:
  LoopMeter(const Settings& settings, Clock& clock, const Counters& counters, const CommandTable& table,
            Stalls& stalls, Info& info);
  LoopMeter(const LoopMeter&) = delete;

  void begin_turn();
  void end_turn();
  void note_aof(std::chrono::nanoseconds duration) {
    figures_.in_aof += duration;
    stalls_.note(Stalls::Part::aof, duration);
  }
  // From the start of serverCron, and from its end.
  void begin_cron() { stalls_.note_cron(clock_.steady() - woke_); }
  void note_cron(Clock::Steady started);

  // Of this minute and the one before, so that whoever asks once a minute misses none.
  std::chrono::nanoseconds longest_recent_turn() const {
    return std::max(figures_.longest_this_minute, figures_.longest_last_minute);
  }

 private:
  struct Figures {
    std::uint64_t turns = 0;
    std::uint64_t long_turns = 0;
    std::uint64_t max_commands = 0;
    std::chrono::nanoseconds busy{0};
    std::chrono::nanoseconds longest{0};
    std::chrono::nanoseconds longest_this_minute{0};
    std::chrono::nanoseconds longest_last_minute{0};
    std::chrono::nanoseconds max_cpu{0};
    std::chrono::nanoseconds in_cron{0};
    std::chrono::nanoseconds in_aof{0};
    Rate turn_rate;
    Rate busy_rate;
  };

  void note_cpu_time();
  void stats(InfoFields& fields) const;

  const Settings& settings_;
  Clock& clock_;
  const Counters& counters_;
  const CommandTable& table_;
  Stalls& stalls_;
  Clock::Steady woke_;
  Clock::Steady minute_start_ = clock_.steady();
  std::uint64_t commands_at_waking_ = 0;
  // The thread's CPU time at the end of the last turn, if it was read then.
  std::optional<std::chrono::nanoseconds> cpu_time_;
  Figures figures_;
};

}  // namespace aerie
