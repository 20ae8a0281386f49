#pragma once

#include <algorithm>
#include <chrono>

#include "base/clock.h"

namespace aerie {

// Tells a busy server from one that has had one long turn. Background work gets its share of time in
// proportion to the answer, and a single slow command must not be followed by a pause of its own making.
class LoadMeter {
 public:
  // A share is spent in one piece, which all clients wait for. Half of this is what Redis allows active
  // expiry.
  static constexpr std::chrono::milliseconds longest_share{50};

  // For a turn that has run commands for `busy`, until `now`: as much of that time as a recent turn has taken
  // too, up to `longest_share`.
  std::chrono::nanoseconds sustained(std::chrono::nanoseconds busy, Clock::Steady now) {
    // Between two busy turns lie the shares that the first has earned.
    constexpr int lengths_remembered = 4;
    const bool is_recent = now - busy - longest_ended_ <= lengths_remembered * longest_;
    const std::chrono::nanoseconds earlier = is_recent ? longest_ : std::chrono::nanoseconds(0);
    if (busy >= earlier) {
      longest_ = busy;
      longest_ended_ = now;
    }
    return std::min<std::chrono::nanoseconds>({busy, earlier, longest_share});
  }

 private:
  std::chrono::nanoseconds longest_{0};
  Clock::Steady longest_ended_;
};

}  // namespace aerie
