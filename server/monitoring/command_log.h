#pragma once

#include <array>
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

// SLOWLOG and COMMANDLOG: keeps the latest commands that were slow or large, and tells the latency monitor.
class CommandLog final : private CostlyCommandObserver {
 public:
  enum class Kind : std::uint8_t { slow, large_request, large_reply };

  struct Entry {
    std::int64_t id = 0;
    std::int64_t unix_time = 0;
    // Microseconds or bytes.
    std::int64_t cost = 0;
    std::vector<std::string> words;
    std::string address;
    std::string client_name;
    // In the logs of large requests and replies: the keys among `words`, to check who may see them.
    int db = 0;
    std::vector<std::string> keys;
  };

  CommandLog(Config& config, Engine& engine, const Clock& clock, LatencyMonitor& latency, Info& info);
  CommandLog(const CommandLog&) = delete;
  ~CommandLog();

  // Newest first.
  const std::deque<Entry>& entries(Kind kind) const { return logs_[static_cast<std::size_t>(kind)].entries; }
  void clear(Kind kind) { log(kind).entries.clear(); }

 private:
  struct Log {
    std::deque<Entry> entries;
    std::int64_t next_id = 0;
  };

  Log& log(Kind kind) { return logs_[static_cast<std::size_t>(kind)]; }
  std::size_t max_length(Kind kind) const;
  void apply_settings();
  void on_slow_command(const Request& request, std::chrono::nanoseconds duration) override;
  void on_large_request(const Request& request, std::size_t bytes) override;
  void on_large_reply(const Request& request, std::size_t bytes) override;
  void add(Kind kind, const Request& request, std::int64_t cost);
  std::vector<std::string> abridged(const Request& request) const;
  std::vector<std::string> shown_keys(const Request& request) const;
  void trim(Kind kind);

  const Settings& settings_;
  Engine& engine_;
  const Clock& clock_;
  LatencyMonitor& latency_;
  std::array<Log, 3> logs_;
  SlowCalls totals_;
};

}  // namespace aerie
