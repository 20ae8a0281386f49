#include "server/monitoring/slow_log.h"

#include <algorithm>
#include <new>

#include "server/monitoring/redaction.h"

namespace aerie {

SlowLog::SlowLog(Config& config, Engine& engine, const Clock& clock, LatencyMonitor& latency, Info& info)
    : settings_(config.settings()), engine_(engine), clock_(clock), latency_(latency) {
  engine.slow_command_observers.add(*this);
  apply_settings();
  config.on_change({"slowlog-log-slower-than", "slowlog-max-len", "latency-monitor-threshold"},
                   [this] { apply_settings(); });
  info.add(InfoSection::stats, [this](InfoFields& fields) {
    fields.set("slowlog_commands_count", totals_.count);
    fields.set("slowlog_commands_time_ms_max", totals_.longest.count());
    fields.set("slowlog_commands_time_ms_sum", totals_.sum.count());
  });
  info.on_reset([this] { totals_ = {}; });
}

SlowLog::~SlowLog() { engine_.slow_command_observers.remove(*this); }

void SlowLog::apply_settings() {
  // The settings can hold more than nanoseconds can.
  constexpr std::chrono::milliseconds never = std::chrono::years(100);
  std::chrono::microseconds threshold = never;
  if (settings_.latency_monitor_threshold.count() > 0)
    threshold = std::min(never, settings_.latency_monitor_threshold);
  if (settings_.slowlog_log_slower_than.count() >= 0)
    threshold = std::min(threshold, settings_.slowlog_log_slower_than);
  engine_.slow_threshold = threshold;
  trim();
}

void SlowLog::on_slow_command(const Request& request, std::chrono::nanoseconds duration) try {
  const Session& client = request.session.principal();
  if (client.origin == Session::Origin::replay) return;
  latency_.note(request.command.is(CommandFlag::fast) ? "fast-command" : "command", duration);

  const auto rounded = std::chrono::floor<std::chrono::microseconds>(duration);
  const std::chrono::microseconds threshold = settings_.slowlog_log_slower_than;
  if (threshold.count() < 0 || rounded < threshold || request.command.is(CommandFlag::skip_slowlog)) return;
  if (settings_.slowlog_max_len == 0) return;
  totals_.add(duration);
  request.command.stats.slow.add(duration);
  entries_.push_front({.id = next_id_++,
                       .unix_time = clock_.now().time_since_epoch() / std::chrono::seconds(1),
                       .duration = rounded,
                       .words = abridged(request),
                       .address = client.link_details().address,
                       .client_name = client.name});
  trim();
} catch (const std::bad_alloc&) {
  // The command has run, and must not fail for want of an entry.
  return;
}

std::vector<std::string> SlowLog::abridged(const Request& request) const {
  const std::size_t count = request.arguments.size();
  const std::size_t maximum = settings_.slowlog_entry_max_argc;
  const std::size_t kept = count <= maximum ? count : maximum - 1;
  std::vector<std::string> words;
  for (std::size_t index = 0; index < kept; ++index) {
    const std::string_view word = shown_word(request, index);
    std::string& shown = words.emplace_back(word.substr(0, settings_.slowlog_entry_max_string_len));
    if (shown.size() < word.size())
      shown += "... (" + std::to_string(word.size() - shown.size()) + " more bytes)";
  }
  if (kept < count) words.push_back("... (" + std::to_string(count - kept) + " more arguments)");
  return words;
}

void SlowLog::trim() {
  if (entries_.size() > settings_.slowlog_max_len) entries_.resize(settings_.slowlog_max_len);
}

}  // namespace aerie
