#include "server/monitoring/loop_meter.h"

#include <algorithm>
#include <ctime>
#include <utility>

namespace aerie {

using namespace std::chrono_literals;

LoopMeter::LoopMeter(const Settings& settings, Clock& clock, const Counters& counters,
                     const CommandTable& table, Stalls& stalls, Info& info)
    : settings_(settings),
      clock_(clock),
      counters_(counters),
      table_(table),
      stalls_(stalls),
      woke_(clock.steady()) {
  info.add(InfoSection::stats, [this](InfoFields& fields) { stats(fields); });
  info.add(InfoSection::debug, [this](InfoFields& fields) {
    fields.set("eventloop_duration_aof_sum", figures_.in_aof / 1us);
    fields.set("eventloop_duration_cron_sum", figures_.in_cron / 1us);
    fields.set("eventloop_duration_max", figures_.longest / 1us);
    fields.set("eventloop_cpu_max", figures_.max_cpu / 1us);
    fields.set("eventloop_cycles_over_1ms_cpu", figures_.long_turns);
    fields.set("eventloop_cmd_per_cycle_max", figures_.max_commands);
  });
  info.on_reset([this] {
    figures_ = {};
    commands_at_waking_ = 0;
  });
}

void LoopMeter::begin_turn() {
  woke_ = clock_.tick();
  commands_at_waking_ = counters_.total_commands_processed;
}

void LoopMeter::end_turn() {
  const std::chrono::nanoseconds duration = clock_.tick() - woke_;
  ++figures_.turns;
  figures_.busy += duration;
  figures_.longest = std::max(figures_.longest, duration);
  figures_.longest_this_minute = std::max(figures_.longest_this_minute, duration);
  const std::uint64_t commands = counters_.total_commands_processed - commands_at_waking_;
  figures_.max_commands = std::max(figures_.max_commands, commands);
  stalls_.end_turn(duration, commands);
  note_cpu_time();
}

// Reading it is a system call, so that is done only for those who are looking for pauses.
void LoopMeter::note_cpu_time() {
  if (settings_.latency_monitor_threshold == 0ms) return cpu_time_.reset();
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  const std::chrono::nanoseconds now =
      std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  const std::chrono::nanoseconds spent = now - std::exchange(cpu_time_, now).value_or(now);
  figures_.max_cpu = std::max(figures_.max_cpu, spent);
  figures_.long_turns += spent > 1ms;
}

void LoopMeter::note_cron(Clock::Steady started) {
  const std::chrono::nanoseconds duration = clock_.tick() - started;
  figures_.in_cron += duration;
  stalls_.note(Stalls::Part::cron, duration);
  figures_.turn_rate.sample(started, figures_.turns);
  figures_.busy_rate.sample(started, static_cast<std::uint64_t>(figures_.busy / 1us));
  if (started - minute_start_ < 1min) return;
  minute_start_ = started;
  figures_.longest_last_minute = std::exchange(figures_.longest_this_minute, {});
}

void LoopMeter::stats(InfoFields& fields) const {
  std::chrono::nanoseconds in_commands{0};
  for (const Command& command : table_.all()) in_commands += command.stats.time;
  // The transaction or script that asks has yet to be counted.
  in_commands -= std::min(in_commands, counters_.time_in_inner_commands);
  const double turns = figures_.turn_rate.per_second();
  fields.set("eventloop_cycles", figures_.turns);
  fields.set("eventloop_duration_sum", figures_.busy / 1us);
  fields.set("eventloop_duration_cmd_sum", in_commands / 1us);
  fields.set("instantaneous_eventloop_cycles_per_sec", static_cast<std::uint64_t>(turns));
  fields.set("instantaneous_eventloop_duration_usec",
             static_cast<std::uint64_t>(turns > 0 ? figures_.busy_rate.per_second() / turns : 0));
}

}  // namespace aerie
