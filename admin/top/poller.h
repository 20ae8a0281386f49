#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "admin/top/options.h"
#include "admin/top/questioner.h"

namespace aerie::admin::top {

// The next whole multiple of the period. All nodes are sampled then, so that their figures can be added up.
inline TimePoint next_multiple(TimePoint now, std::chrono::milliseconds period) {
  return now - now.time_since_epoch() % period + period;
}

// A thread that runs a routine on one server, once in each of the options' intervals. It connects whenever
// there is work and no connection.
class Poller {
 public:
  // All are called on the poller's thread.
  struct Routine {
    std::function<bool()> has_work = [] { return true; };
    std::function<void(Questioner&)> work;
    std::function<void(const std::string& cause)> on_failure;
    // The last words, if there is a connection.
    std::function<void(Questioner&)> finish = [](Questioner&) {};
  };

  Poller(TopOptions options, Routine routine);
  ~Poller() { abort(); }

  // The next work gets a new connection.
  void reconnect() { wants_new_connection_ = true; }
  // It stops after the work in hand, and its last words.
  void request_stop() { thread_.request_stop(); }
  // Breaks off any wait for the server, now and later.
  void abort() { abort_.request_stop(); }
  bool has_stopped() const { return has_stopped_; }

 private:
  void run(const std::stop_token& stop);

  TopOptions options_;
  Routine routine_;
  std::stop_source abort_;
  std::atomic<bool> wants_new_connection_ = false;
  std::atomic<bool> has_stopped_ = false;
  std::jthread thread_;
};

}  // namespace aerie::admin::top
