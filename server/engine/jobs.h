#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <string_view>
#include <vector>

#include "base/clock.h"

namespace aerie {

// Work that is too long for one turn of the loop.
class Job {
 public:
  // From serverCron, while the job rests: whether there is work to start.
  virtual bool has_work() = 0;
  // Does a little of it, in at most about 100 microseconds. False once it is finished.
  virtual bool step() = 0;
  // For the record of a stall, as "expiring keys".
  virtual std::string_view activity() const = 0;

 protected:
  ~Job() = default;
};

// Shares the time that it is given evenly among the jobs that have work, however long their steps are.
class Jobs {
 public:
  // What they get of each turn at least.
  static constexpr std::chrono::microseconds slice{400};

  explicit Jobs(Clock& clock) : clock_(clock) {}

  void add(Job& job) { all_.push_back(&job); }
  void remove(Job& job);

  // Starts a job without waiting for serverCron.
  void start(Job& job);
  void start_those_with_work();
  bool any_running() const { return !running_.empty(); }

  // One part in three of a busy server's time: what they get of a turn whose commands have taken `busy`.
  static std::chrono::nanoseconds share_of(std::chrono::nanoseconds busy) {
    return std::max<std::chrono::nanoseconds>(slice, busy / 2);
  }
  // Never during a command.
  void run_for(std::chrono::nanoseconds time);
  // That of the job that has had the longest stretch of the last run_for().
  std::string_view longest_activity() const { return longest_activity_; }
  void run_slice() { run_for(slice); }
  // One step of the job whose turn it is, for simulations that put commands between any two steps.
  void run_step();

 private:
  struct Running {
    Job* job;
    // The one that has had the least goes next.
    std::chrono::nanoseconds time_had;
  };

  Running* find(const Job& job);
  void run_next_until(Clock::Steady end, int max_steps);

  Clock& clock_;
  std::vector<Job*> all_;
  std::vector<Running> running_;
  std::string_view longest_activity_;
  std::chrono::nanoseconds longest_stretch_{0};
};

}  // namespace aerie
