// What redis_exporter makes of the server's identity, its settings, its errors and its logs of slow commands.
#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "base/numbers.h"
#include "server/config/config.h"
#include "server/metrics/scrape.h"
#include "server/monitoring/command_log.h"
#include "server/monitoring/latency_monitor.h"
#include "server/replication/replication.h"

namespace aerie::metrics {
namespace {

using enum Metric::Type;
using Seconds = std::chrono::duration<double>;

std::string setting(const Sources& from, std::string_view name) {
  return from.config.get({&name, 1}).at(0).value;
}

void write_identity(Exposition& text, const Sources& from) {
  const InfoFields server = from.info.fields(InfoSection::server);
  const auto field = [&](std::string_view name) { return Label{name, server.get(name)}; };
  // An exporter would be refused then.
  text.add({"redis_up", gauge, "1, or 0 while a busy script keeps clients out."},
           !from.gates.is_on_for_everyone(Gate::busy_script));
  text.add({"redis_instance_info", gauge, "What the server is."}, 1,
           {{"role", from.replication.role.is_replica() ? "slave" : "master"},
            {"master_replid", from.replication.stream.id()},
            {"maxmemory_policy", setting(from, "maxmemory-policy")},
            field("os"),
            field("process_id"),
            field("redis_build_id"),
            field("redis_mode"),
            field("redis_version"),
            field("run_id"),
            field("tcp_port")});
  const auto now = std::chrono::floor<std::chrono::seconds>(from.clock.now().time_since_epoch());
  text.add({"redis_start_time_seconds", gauge, "When the server started, in Unix time."},
           Seconds(now).count() - parse_double(server.get("uptime_in_seconds")).value());
}

void write_settings(Exposition& text, const Sources& from) {
  const Settings& settings = from.settings;
  text.add({"redis_config_maxclients", gauge, "The setting maxclients."}, settings.maxclients);
  text.add({"redis_config_maxmemory", gauge, "The setting maxmemory."}, settings.maxmemory);
  text.add({"redis_config_repl_backlog_size", gauge, "The setting repl-backlog-size."},
           settings.repl_backlog_size);
  text.add({"redis_config_io_threads", gauge, "The setting io-threads, which has no effect."},
           parse_double(setting(from, "io-threads")).value());

  constexpr Metric bytes{"redis_config_client_output_buffer_limit_bytes", gauge,
                         "The sizes in client-output-buffer-limit."};
  constexpr Metric seconds{"redis_config_client_output_buffer_limit_overcome_seconds", gauge,
                           "The times in client-output-buffer-limit."};
  const OutputLimits& all = settings.client_output_buffer_limit;
  const auto limits = {std::pair{"normal", all.normal}, {"slave", all.replica}, {"pubsub", all.pubsub}};
  for (const auto& [kind, limit] : limits) {
    text.add(bytes, limit.hard, {{"class", kind}, {"limit", "hard"}});
    text.add(bytes, limit.soft, {{"class", kind}, {"limit", "soft"}});
  }
  for (const auto& [kind, limit] : limits)
    text.add(seconds, limit.soft_duration.count(), {{"class", kind}, {"limit", "soft"}});
}

bool looks_like_a_code(std::string_view code) {
  return !code.empty() &&
         std::ranges::all_of(code, [](char c) { return (c >= 'A' && c <= 'Z') || c == '_'; });
}

// A script's error can start with any word, such as a key's name.
void write_errors(Exposition& text, const Sources& from) {
  constexpr Metric errors{"redis_errors_total", counter, "Error replies, by their first word."};
  std::uint64_t others = 0;
  for (const auto& [code, count] : from.counters.errors_by_code) {
    if (looks_like_a_code(code)) {
      text.add(errors, count, {{"err", code}});
    } else {
      others += count;
    }
  }
  if (others > 0) text.add(errors, others, {{"err", "other"}});
}

void write_command_logs(Exposition& text, const Sources& from) {
  using enum CommandLog::Kind;
  const auto& entries = from.command_log.entries(slow);
  text.add({"redis_slowlog_length", gauge, "Entries in SLOWLOG."}, entries.size());
  text.add({"redis_slowlog_last_id", gauge, "The ID of SLOWLOG's newest entry."},
           entries.empty() ? 0 : entries.front().id);
  text.add({"redis_last_slow_execution_duration_seconds", gauge, "The duration of SLOWLOG's newest entry."},
           Seconds(std::chrono::microseconds(entries.empty() ? 0 : entries.front().cost)).count());
  text.add({"redis_commandlog_slow_length", gauge, "Entries in COMMANDLOG's log slow."}, entries.size());
  text.add({"redis_commandlog_large_request_length", gauge, "Entries in COMMANDLOG's log large-request."},
           from.command_log.entries(large_request).size());
  text.add({"redis_commandlog_large_reply_length", gauge, "Entries in COMMANDLOG's log large-reply."},
           from.command_log.entries(large_reply).size());
}

void write_spikes(Exposition& text, const Sources& from) {
  for (const auto& [event, history] : from.latency_monitor.events) {
    text.add({"redis_latency_spike_last", gauge, "When the event last had a spike, in Unix time."},
             history.spikes.back().unix_time, {{"event_name", event}});
  }
  for (const auto& [event, history] : from.latency_monitor.events) {
    text.add({"redis_latency_spike_duration_seconds", gauge, "The duration of the event's last spike."},
             Seconds(history.spikes.back().duration).count(), {{"event_name", event}});
  }
}

}  // namespace

void add_server_collectors(Collectors& collectors, const Sources& from) {
  collectors.push_back(all_of({write_identity, write_settings}, from));
  collectors.push_back(all_of({write_errors, write_command_logs, write_spikes}, from));
}

}  // namespace aerie::metrics
