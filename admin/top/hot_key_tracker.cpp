#include "admin/top/hot_key_tracker.h"

#include <algorithm>
#include <utility>

#include "admin/top/replies.h"

namespace aerie::admin::top {
namespace {

std::int64_t start_time_of(const Reply& tracking) {
  return tracking.field("collection-start-time-unix-ms").integer;
}

bool is_active(const Reply& tracking) { return tracking.field("tracking-active").integer != 0; }

// One that has only just begun has seen too little.
bool is_worth_showing(const Reply& tracking) {
  constexpr std::int64_t min_milliseconds = 500;
  return !is_active(tracking) || tracking.field("collection-duration-ms").integer >= min_milliseconds;
}

}  // namespace

const Listing<HotKeyRow>& HotKeyTracker::poll(Questioner& server, double request_rate) {
  const bool may_replace = std::exchange(may_replace_, false);
  const Reply reply = server.ask("HOTKEYS GET");
  if (reply.is_error) return keys_ = {.note = reply.text};
  if (reply.elements.empty()) {
    if (!may_start_) return keys_ = {.note = "Nothing is tracked, with --no-tracking."};
    if (!is_resting(server.now())) start(server, request_rate);
    return keys_;
  }

  const Reply& tracking = reply.elements[0];
  if (is_worth_showing(tracking)) keys_ = {.rows = read_hot_keys(tracking)};
  if (is_active(tracking)) {
    if (!is_own(tracking) && is_worth_showing(tracking)) keys_.note = "From someone else's tracking.";
  } else if (is_own(tracking)) {
    if (!rest_end_) rest_end_ = server.now() + rest;
    // A user who may not reset can still start the next one over it.
    if (server.ask("HOTKEYS RESET").is_error && !is_resting(server.now())) start(server, request_rate);
  } else if (may_start_ && may_replace) {
    keys_ = {.note = measuring};
    start(server, request_rate);
  } else {
    keys_.note = may_start_ ? "An old tracking's: h replaces it." : "From a tracking that has ended.";
  }
  return keys_;
}

void HotKeyTracker::start(Questioner& server, double request_rate) {
  // Enough to find the hottest keys, at little cost to a busy server.
  constexpr double sampled_rate = 10'000;
  constexpr double max_ratio = 1000;
  const int ratio = static_cast<int>(std::clamp(request_rate / sampled_rate, 1.0, max_ratio));
  const Reply started = server.ask(
      "HOTKEYS START", {"METRICS", "2", "CPU", "NET", "COUNT", std::to_string(max_rows), "DURATION",
                        std::to_string(duration.count()), "SAMPLE", std::to_string(ratio)});
  if (started.is_error) {
    keys_ = {.note = started.text};
    return;
  }
  rest_end_.reset();
  const Reply reply = server.ask("HOTKEYS GET");
  if (!reply.elements.empty()) own_start_time_ = start_time_of(reply.elements[0]);
}

void HotKeyTracker::finish(Questioner& server) {
  if (!own_start_time_) return;
  const Reply reply = server.ask("HOTKEYS GET");
  if (reply.elements.empty() || !is_own(reply.elements[0])) return;
  if (is_active(reply.elements[0])) server.ask("HOTKEYS STOP");
  server.ask("HOTKEYS RESET");
}

bool HotKeyTracker::is_own(const Reply& tracking) const { return own_start_time_ == start_time_of(tracking); }

}  // namespace aerie::admin::top
