#include "server/monitoring/latency_monitor.h"

#include <algorithm>

namespace aerie {

void LatencyMonitor::note(std::string_view event, std::chrono::nanoseconds duration) {
  const auto rounded = std::chrono::floor<std::chrono::milliseconds>(duration);
  if (settings_.latency_monitor_threshold.count() == 0 || rounded < settings_.latency_monitor_threshold)
    return;
  const std::int64_t now = clock_.now().time_since_epoch() / std::chrono::seconds(1);
  auto& [spikes, worst] = events[std::string(event)];
  worst = std::max(worst, rounded);
  if (spikes.empty() || spikes.back().unix_time != now) spikes.push_back({now, rounded});
  spikes.back().duration = std::max(spikes.back().duration, rounded);
  if (spikes.size() > max_spikes) spikes.pop_front();
}

}  // namespace aerie
