#include "server/engine/jobs.h"

#include <algorithm>

namespace aerie {

Jobs::Running* Jobs::find(const Job& job) {
  const auto found = std::ranges::find(running_, &job, &Running::job);
  return found == running_.end() ? nullptr : &*found;
}

void Jobs::remove(Job& job) {
  std::erase(all_, &job);
  std::erase_if(running_, [&](const Running& one) { return one.job == &job; });
}

void Jobs::start(Job& job) {
  if (find(job)) return;
  const auto neediest = std::ranges::min_element(running_, {}, &Running::time_had);
  running_.push_back({&job, running_.empty() ? std::chrono::nanoseconds(0) : neediest->time_had});
}

void Jobs::start_those_with_work() {
  for (Job* job : all_) {
    if (!find(*job) && job->has_work()) start(*job);
  }
}

void Jobs::run_next_until(Clock::Steady end, int max_steps) {
  Job& job = *std::ranges::min_element(running_, {}, &Running::time_had)->job;
  const Clock::Steady start = clock_.steady();
  const std::string_view activity = job.activity();
  bool has_more = job.step();
  while (clock_.tick() < end && has_more && --max_steps > 0) has_more = job.step();
  if (clock_.steady() - start >= longest_stretch_) {
    longest_stretch_ = clock_.steady() - start;
    longest_activity_ = activity;
  }
  // A step may start other jobs, or remove its own.
  Running* running = find(job);
  if (!running) return;
  running->time_had += std::max(clock_.steady() - start, std::chrono::nanoseconds(1));
  if (!has_more) running_.erase(running_.begin() + (running - running_.data()));
}

void Jobs::run_step() {
  if (any_running()) run_next_until(clock_.tick(), 1);
}

void Jobs::run_for(std::chrono::nanoseconds time) {
  constexpr auto turn = slice / 4;
  // These two end it where the clock stands still.
  constexpr int max_steps_per_turn = 1024;
  longest_stretch_ = {};
  const Clock::Steady start = clock_.tick();
  for (int turns = 0;
       any_running() && clock_.steady() < start + time && (turns < 4 || clock_.steady() > start); ++turns)
    run_next_until(std::min(start + time, clock_.steady() + turn), max_steps_per_turn);
}

}  // namespace aerie
