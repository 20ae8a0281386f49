#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "server/config/config.h"
#include "server/engine/engine.h"
#include "server/info/info.h"
#include "server/monitoring/latency_monitor.h"

namespace aerie {

// Keeps the latest slow commands, and tells the latency monitor.
class SlowLog final : private SlowCommandObserver {
 public:
  struct Entry {
    std::int64_t id = 0;
    std::int64_t unix_time = 0;
    std::chrono::microseconds duration{0};
    std::vector<std::string> words;
    std::string address;
    std::string client_name;
  };

  SlowLog(Config& config, Engine& engine, const Clock& clock, LatencyMonitor& latency, Info& info);
  SlowLog(const SlowLog&) = delete;
  ~SlowLog();

  // Newest first.
  const std::deque<Entry>& entries() const { return entries_; }
  void clear() { entries_.clear(); }

 private:
  void apply_settings();
  void on_slow_command(const Request& request, std::chrono::nanoseconds duration) override;
  std::vector<std::string> abridged(const Request& request) const;
  void trim();

  const Settings& settings_;
  Engine& engine_;
  const Clock& clock_;
  LatencyMonitor& latency_;
  std::deque<Entry> entries_;
  std::int64_t next_id_ = 0;
  SlowCalls totals_;
};

}  // namespace aerie
