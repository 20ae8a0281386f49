#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "server/config/settings.h"

namespace aerie {

// Remembers what has taken at least `latency-monitor-threshold`, by kind of event.
class LatencyMonitor {
 public:
  static constexpr std::size_t max_spikes = 160;

  // The worst of its second.
  struct Spike {
    std::int64_t unix_time;
    std::chrono::milliseconds duration;
  };
  struct History {
    // Oldest first, and never empty.
    std::deque<Spike> spikes;
    std::chrono::milliseconds worst{0};
  };
  using Events = std::map<std::string, History, std::less<>>;

  LatencyMonitor(const Settings& settings, const Clock& clock) : settings_(settings), clock_(clock) {}

  void note(std::string_view event, std::chrono::nanoseconds duration);

  Events events;

 private:
  const Settings& settings_;
  const Clock& clock_;
};

}  // namespace aerie
