#pragma once

#include <chrono>
#include <cstddef>
#include <vector>

#include "server/engine/clock.h"

namespace aerie {

// Work that is too long for one turn of the loop.
class Job {
 public:
  // From serverCron, while the job rests: whether there is work to start.
  virtual bool has_work() = 0;
  // Does a little of it, in at most about 100 microseconds. False once it is finished.
  virtual bool step() = 0;

 protected:
  ~Job() = default;
};

// Shares a slice of each turn among the jobs that have work.
class Jobs {
 public:
  static constexpr std::chrono::microseconds slice{400};

  explicit Jobs(Clock& clock) : clock_(clock) {}

  void add(Job& job) { all_.push_back(&job); }
  void remove(Job& job);
  // Starts a job without waiting for serverCron.
  void start(Job& job);
  void start_those_with_work();

  bool any_running() const { return !running_.empty(); }
  // Never during a command.
  void run_slice();
  // One step of the job whose turn it is, for simulations that put commands between any two steps.
  void run_step();

 private:
  Clock& clock_;
  std::vector<Job*> all_;
  std::vector<Job*> running_;
  std::size_t next_ = 0;
};

}  // namespace aerie
