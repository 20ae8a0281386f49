#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "base/slots.h"
#include "server/engine/engine.h"
#include "server/info/info.h"
#include "server/monitoring/heavy_keys.h"
#include "server/process/resources.h"

namespace aerie {

// HOTKEYS: finds the keys that take the most time and traffic. Commands pay only while it is tracking.
class HotKeys final : private CommandObserver {
 public:
  struct Options {
    bool by_time = false;
    bool by_bytes = false;
    std::size_t count = 10;
    std::optional<std::chrono::seconds> duration;
    // One command in this many is looked at.
    std::uint32_t sample_ratio = 1;
    std::optional<SlotSet> slots;
  };

  // Of commands that have keys.
  struct Work {
    void operator+=(const Work& other) {
      time += other.time;
      bytes += other.bytes;
    }

    std::chrono::nanoseconds time{0};
    std::uint64_t bytes = 0;
  };

  struct Tracking {
    Options options;
    Time start;
    Clock::Steady steady_start;
    CpuTime cpu_at_start;
    std::chrono::nanoseconds duration{0};
    CpuTime cpu{};
    Work all;
    Work in_slots;
    Work sampled;
    std::chrono::nanoseconds own_time{0};
    // In nanoseconds.
    HeavyKeys by_time;
    HeavyKeys by_bytes;
  };

  HotKeys(Engine& engine, Clock& clock, Info& info);
  HotKeys(const HotKeys&) = delete;
  ~HotKeys() { engine_.observers.remove(*this); }

  bool is_active() const { return is_active_; }
  void start(const Options& options);
  void stop();
  void reset() { tracking_.reset(); }
  void stop_if_due();
  // The running one, or the last. Null if there is none.
  const Tracking* tracking();

 private:
  void before_command(const Request& request) override;
  void after_command(const Request& request) override;
  void count(Tracking& tracking, const Request& request, Work work);

  Engine& engine_;
  Clock& clock_;
  bool is_active_ = false;
  std::optional<Tracking> tracking_;
  Random random_{random_seed()};
  // The command that is being measured, if any.
  const Session* session_ = nullptr;
  Clock::Steady command_start_;
  std::size_t output_at_start_ = 0;
  std::vector<std::string_view> keys_;
};

}  // namespace aerie
