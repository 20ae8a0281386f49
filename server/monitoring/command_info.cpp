#include "server/monitoring/command_info.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <string>

namespace aerie {
namespace {

void commandstats(InfoFields& fields, const CommandTable& table) {
  for (const Command& command : table.all()) {
    const CommandStats& stats = command.stats;
    if (stats.calls + stats.rejected_calls + stats.failed_calls == 0) continue;
    const double time = Microseconds(stats.time).count();
    std::string line =
        fmt::format("calls={},usec={:.0f},usec_per_call={:.2f},rejected_calls={},failed_calls={}",
                    stats.calls, time, stats.calls == 0 ? 0 : time / static_cast<double>(stats.calls),
                    stats.rejected_calls, stats.failed_calls);
    if (const SlowCalls& slow = stats.slow; slow.count > 0) {
      line += fmt::format(",slowlog_count={},slowlog_time_ms_sum={:.2f},slowlog_time_ms_max={:.2f}",
                          slow.count, slow.sum.count(), slow.longest.count());
    }
    fields.add("cmdstat_" + command.full_name, line);
  }
}

void latencystats(InfoFields& fields, const CommandTable& table, const Settings& settings) {
  if (!settings.latency_tracking) return;
  for (const Command& command : table.all()) {
    if (!command.stats.latencies) continue;
    std::string line;
    for (const double percent : settings.latency_tracking_info_percentiles) {
      line += fmt::format("{}p{}={:.3f}", line.empty() ? "" : ",", percent,
                          percentile(*command.stats.latencies, percent).count());
    }
    fields.add("latency_percentiles_usec_" + command.full_name, line);
  }
}

}  // namespace

Microseconds percentile(const LatencyHistogram& histogram, double percent) {
  std::uint64_t total = 0;
  for (std::size_t bucket = 0; bucket < LatencyHistogram::buckets; ++bucket) total += histogram.count(bucket);
  const auto rank = static_cast<std::uint64_t>(std::llround(percent / 100 * static_cast<double>(total)));
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; bucket < LatencyHistogram::buckets; ++bucket) {
    seen += histogram.count(bucket);
    if (seen > 0 && seen >= rank) return LatencyHistogram::upper_bound(bucket);
  }
  return {};
}

std::map<std::int64_t, std::uint64_t> calls_within_microseconds(const LatencyHistogram& histogram) {
  std::map<std::int64_t, std::uint64_t> calls_within;
  std::uint64_t calls = 0;
  std::chrono::nanoseconds bound{1024};
  for (std::size_t bucket = 0; bucket < LatencyHistogram::buckets; ++bucket) {
    if (LatencyHistogram::upper_bound(bucket) > bound) bound *= 2;
    calls += histogram.count(bucket);
    if (histogram.count(bucket) > 0) calls_within[bound / std::chrono::microseconds(1)] = calls;
  }
  return calls_within;
}

void add_command_statistics(Info& info, const CommandTable& table, const Counters& counters,
                            const Settings& settings) {
  info.add(InfoSection::commandstats, [&](InfoFields& fields) { commandstats(fields, table); });
  info.add(InfoSection::latencystats, [&](InfoFields& fields) { latencystats(fields, table, settings); });
  info.add(InfoSection::errorstats, [&](InfoFields& fields) {
    for (const auto& [code, count] : counters.errors_by_code)
      fields.add("errorstat_" + code, fmt::format("count={}", count));
  });
  info.on_reset([&] {
    for (const Command& command : table.all()) command.stats = {};
  });
}

}  // namespace aerie
