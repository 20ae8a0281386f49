#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "server/engine/engine.h"
#include "server/info/info.h"
#include "server/monitoring/key_filter.h"

namespace aerie {

// Keeps the cause of each turn of the loop that has held all clients up. It is always on, since nobody knows
// beforehand that they will want to know.
class Stalls final : private CostlyCommandObserver {
 public:
  using Duration = std::chrono::nanoseconds;

  static constexpr std::chrono::milliseconds shortest{20};
  static constexpr std::chrono::milliseconds shortest_logged{250};
  // A command that is quicker is never the cause.
  static constexpr std::chrono::milliseconds shortest_command{1};
  // The latest, and the longest of the others.
  static constexpr std::size_t latest_kept = 8;
  static constexpr std::size_t longest_kept = 8;

  // What a turn does beside serving clients.
  enum class Part : std::uint8_t { aof, jobs, links, cron };

  struct SlowCommand {
    Duration duration{0};
    std::string name;
    int db = 0;
    // The biggest of its first few.
    std::optional<std::string> key;
    std::size_t key_count = 0;
    std::uint64_t client_id = 0;
    std::string client;
  };

  struct Stall {
    Time time;
    Duration duration{0};
    // Empty if it was the command.
    std::string cause;
    std::optional<SlowCommand> longest_command;
    Duration without_cpu{0};
  };

  Stalls(const Settings& settings, Engine& engine, const Dataset& dataset, const Clock& clock,
         const Counters& counters, Info& info);
  Stalls(const Stalls&) = delete;
  ~Stalls() { engine_.costly_command_observers.remove(*this); }

  void note(Part part, Duration duration) { parts_[static_cast<std::size_t>(part)] += duration; }
  void note_jobs(Duration duration, std::string_view activity) {
    note(Part::jobs, duration);
    activity_ = activity;
  }
  // From the start of serverCron, which has come `so_far` into its turn.
  void note_cron(Duration so_far);
  void end_turn(Duration duration, std::uint64_t commands);

  // Newest first.
  const std::deque<Stall>& all() const { return stalls_; }
  void clear() { stalls_.clear(); }

  // One line, without the time.
  static std::string describe(const Stall& stall, const KeyFilter& shows_key, bool shows_client);

 private:
  void on_slow_command(const Request& request, Duration duration) override;
  void on_large_request(const Request& /*request*/, std::size_t /*bytes*/) override {}
  void on_large_reply(const Request& /*request*/, std::size_t /*bytes*/) override {}

  void note_keys(const Request& request, SlowCommand& command) const;
  void note_long_turn(Duration duration, std::uint64_t commands);
  std::string cause_of(Duration duration, Duration without_cpu, std::uint64_t commands) const;
  void record(Stall stall);

  const Settings& settings_;
  Engine& engine_;
  const Dataset& dataset_;
  const Clock& clock_;
  const Counters& counters_;
  std::deque<Stall> stalls_;
  std::uint64_t count_ = 0;
  std::optional<Clock::Steady> last_logged_;

  // Of this turn.
  std::array<Duration, 4> parts_{};
  std::string_view activity_;
  std::optional<SlowCommand> longest_command_;
  std::uint64_t evicted_before_ = 0;
  bool has_had_cron_ = false;

  // Reading the CPU time is a system call, so that is done only after a turn with serverCron, and after a
  // stall.
  Duration cpu_time_{0};
  Duration busy_since_cpu_time_{0};
  std::optional<Clock::Steady> cron_due_;
  Duration busy_since_cron_{0};
};

// As `id=7 addr=10.0.0.5:51234 name=worker`.
std::string identify_client(const Session& session);

}  // namespace aerie
