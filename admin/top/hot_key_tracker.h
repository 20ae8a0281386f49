#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "admin/top/questioner.h"
#include "admin/top/sample.h"

namespace aerie::admin::top {

// A server has one HOTKEYS tracking, and a new one replaces the last one's result. So this starts its own
// only while there is neither, knows them by their start time, and removes each once it has read it. Anyone
// else's is only read. Its own end by themselves, and there is a rest after each, in which an operator can
// start one.
class HotKeyTracker {
 public:
  static constexpr std::chrono::seconds duration{2};
  static constexpr std::chrono::seconds rest{3};

  explicit HotKeyTracker(bool may_start) : may_start_(may_start) {}

  // The server's rate of requests decides how many of them are sampled.
  const Listing<HotKeyRow>& poll(Questioner& server, double request_rate);
  // At the user's wish, the next poll replaces the result of someone else's tracking, if that has ended.
  void allow_replacing() { may_replace_ = true; }
  // Stops and removes its own tracking, if that is still the server's.
  void finish(Questioner& server);

 private:
  void start(Questioner& server, double request_rate);
  bool is_own(const Reply& tracking) const;
  bool is_resting(TimePoint now) const { return rest_end_ && now < *rest_end_; }

  bool may_start_;
  bool may_replace_ = false;
  // In Unix milliseconds, by the server's clock.
  std::optional<std::int64_t> own_start_time_;
  std::optional<TimePoint> rest_end_;
  Listing<HotKeyRow> keys_{.note = measuring};
};

}  // namespace aerie::admin::top
