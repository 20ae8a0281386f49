#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <string>

#include "eventloop/event_loop.h"
#include "server/config/config.h"
#include "server/engine/blocking.h"
#include "server/engine/pause.h"
#include "server/info/info.h"
#include "server/info/rate.h"
#include "server/monitoring/memory_meter.h"

// What reports on the server, and changes nothing. ServerInfo, keyspace_info.h and command_info.h fill in
// INFO, with the figures of MemoryMeter and LoopMeter. CommandLog, LatencyMonitor and Monitors observe the
// engine.
namespace aerie {

// The fields of INFO that the engine knows. Other subsystems add their own.
class ServerInfo {
 public:
  struct Sources {
    const Config& config;
    const eventloop::EventLoop& loop;
    const Clock& clock;
    Counters& counters;
    const Sessions& sessions;
    const Blocking& blocking;
    const Pause& pause;
    MemoryMeter& memory;
  };

  ServerInfo(Info& info, const Sources& sources);
  ServerInfo(const ServerInfo&) = delete;

  // From serverCron.
  void sample();

 private:
  void server(InfoFields& fields) const;
  void clients(InfoFields& fields) const;
  void memory(InfoFields& fields) const;
  void threads(InfoFields& fields) const;
  void stats(InfoFields& fields) const;
  void reset();

  Sources from_;
  const Settings& settings_;
  Clock::Steady started_;
  std::string run_id_;
  std::string executable_;
  Clock::Steady last_sample_;
  Clock::Steady last_look_at_buffers_;
  // How long the data has been over `maxmemory`, as serverCron sees it: this time, and in all.
  std::chrono::nanoseconds over_limit_now_{0};
  std::chrono::nanoseconds over_limit_ever_{0};
  Rate commands_;
  Rate input_;
  Rate output_;
  // Of the last eight seconds.
  std::array<BufferPeak, 8> buffer_peaks_{};
  std::size_t next_buffer_peak_ = 0;
};

}  // namespace aerie
