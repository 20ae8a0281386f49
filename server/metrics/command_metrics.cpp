// The metrics of each command that has been used.
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "server/metrics/scrape.h"
#include "server/monitoring/command_info.h"

namespace aerie::metrics {
namespace {

using enum Metric::Type;
using Seconds = std::chrono::duration<double>;

// INFO's, and so the exporter's.
double whole_microseconds(const CommandStats& stats) {
  return std::nearbyint(Microseconds(stats.time).count());
}

void write_percentiles(Exposition& text, const Command& command, const Settings& settings) {
  constexpr Metric metric{"redis_latency_percentiles_usec", summary,
                          "Percentiles of the command's duration, in microseconds."};
  const CommandStats& stats = command.stats;
  if (!stats.latencies || !settings.latency_tracking) return;
  const Label name{"cmd", command.full_name};
  const std::vector<double>& wanted = settings.latency_tracking_info_percentiles;
  // The exporter's quantiles run from 0 to 100.
  for (const double percent : std::set(wanted.begin(), wanted.end())) {
    text.add(metric, percentile(*stats.latencies, percent).count(),
             {name, {"quantile", fmt::format("{}", percent)}});
  }
  text.add_part(metric, "_sum", whole_microseconds(stats), {name});
  text.add_part(metric, "_count", stats.calls, {name});
}

void finish_histogram(Exposition& text, const Metric& metric, Label name, std::uint64_t calls, double sum) {
  text.add_part(metric, "_bucket", calls, {name, {"le", "+Inf"}});
  text.add_part(metric, "_sum", sum, {name});
  text.add_part(metric, "_count", calls, {name});
}

// Labels are compared as text, so 1048576 must be 1.048576e+06 as it is from the exporter.
std::string as_go_prints(std::int64_t number) {
  if (number < 1'000'000) return std::to_string(number);
  std::array<char, 32> digits;
  const std::to_chars_result end = std::to_chars(digits.data(), digits.data() + digits.size(),
                                                 static_cast<double>(number), std::chars_format::scientific);
  return {digits.data(), end.ptr};
}

void write_exporter_histogram(Exposition& text, const Command& command) {
  constexpr Metric metric{"redis_commands_latencies_usec", histogram,
                          "The command's LATENCY HISTOGRAM, in microseconds."};
  if (!command.stats.latencies) return;
  const Label name{"cmd", command.full_name};
  std::uint64_t calls = 0;
  for (const auto& [microseconds, within] : calls_within_microseconds(*command.stats.latencies)) {
    text.add_part(metric, "_bucket", within, {name, {"le", as_go_prints(microseconds)}});
    calls = within;
  }
  finish_histogram(text, metric, name, calls, whole_microseconds(command.stats));
}

// The exporter's buckets come and go with the data. These are always the same, so that they can be summed
// over commands and servers. They are powers of four in nanoseconds, where LatencyHistogram's buckets end
// too.
void write_fixed_histogram(Exposition& text, const Command& command) {
  constexpr Metric metric{"aerie_command_duration_seconds", histogram, "The command's duration."};
  constexpr std::array bounds{"1.024e-06",   "4.096e-06",   "1.6384e-05",  "6.5536e-05",
                              "0.000262144", "0.001048576", "0.004194304", "0.016777216",
                              "0.067108864", "0.268435456", "1.073741824", "4.294967296"};
  if (!command.stats.latencies) return;
  const LatencyHistogram& latencies = *command.stats.latencies;
  const Label name{"cmd", command.full_name};
  std::uint64_t calls = 0;
  std::size_t bucket = 0;
  std::chrono::nanoseconds bound{1024};
  for (const std::string_view bound_in_seconds : bounds) {
    while (LatencyHistogram::upper_bound(bucket) <= bound) calls += latencies.count(bucket++);
    text.add_part(metric, "_bucket", calls, {name, {"le", bound_in_seconds}});
    bound *= 4;
  }
  while (bucket < LatencyHistogram::buckets) calls += latencies.count(bucket++);
  finish_histogram(text, metric, name, calls, Seconds(command.stats.time).count());
}

}  // namespace

void add_command_collectors(Collectors& collectors, const Sources& from) {
  const auto add = [&](auto write) {
    const auto write_if_used = [&from, write](Exposition& text, std::size_t id) {
      const Command& command = from.commands.all()[id];
      const CommandStats& stats = command.stats;
      if (stats.calls + stats.rejected_calls + stats.failed_calls > 0) write(text, command);
    };
    collectors.push_back({write_if_used, from.commands.all().size()});
  };
  const auto add_counter = [&](std::string_view name, std::string_view help, auto value_of) {
    add([=](Exposition& text, const Command& command) {
      text.add({name, counter, help}, std::invoke(value_of, command.stats), {{"cmd", command.full_name}});
    });
  };
  add_counter("redis_commands_total", "Calls of the command.", &CommandStats::calls);
  add_counter("redis_commands_duration_seconds_total", "Time spent in the command.",
              [](const CommandStats& stats) { return whole_microseconds(stats) / 1e6; });
  add_counter("redis_commands_rejected_calls_total", "Calls that were refused before they ran.",
              &CommandStats::rejected_calls);
  add_counter("redis_commands_failed_calls_total", "Calls that ran and failed.", &CommandStats::failed_calls);
  add([&from](Exposition& text, const Command& command) { write_percentiles(text, command, from.settings); });
  add(write_exporter_histogram);
  add(write_fixed_histogram);
}

}  // namespace aerie::metrics
