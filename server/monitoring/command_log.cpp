#include "server/monitoring/command_log.h"

#include <algorithm>
#include <new>

#include "server/monitoring/redaction.h"
#include "server/monitoring/stalls.h"

namespace aerie {

CommandLog::CommandLog(Config& config, Engine& engine, const Clock& clock, LatencyMonitor& latency,
                       Info& info)
    : settings_(config.settings()), engine_(engine), clock_(clock), latency_(latency) {
  engine.costly_command_observers.add(*this);
  apply_settings();
  config.on_change(
      {"slowlog-log-slower-than", "slowlog-max-len", "commandlog-request-larger-than",
       "commandlog-reply-larger-than", "commandlog-large-request-max-len", "commandlog-large-reply-max-len"},
      [this] { apply_settings(); });
  info.add(InfoSection::stats, [this](InfoFields& fields) {
    fields.set("slowlog_commands_count", totals_.count);
    fields.set("slowlog_commands_time_ms_max", totals_.longest.count());
    fields.set("slowlog_commands_time_ms_sum", totals_.sum.count());
  });
  info.on_reset([this] { totals_ = {}; });
}

CommandLog::~CommandLog() { engine_.costly_command_observers.remove(*this); }

void CommandLog::apply_settings() {
  // The latency monitor's threshold is never lower.
  std::chrono::microseconds threshold = Stalls::shortest_command;
  if (settings_.slowlog_log_slower_than.count() >= 0)
    threshold = std::min(threshold, settings_.slowlog_log_slower_than);
  engine_.slow_threshold = threshold;
  const auto in_bytes = [](std::int64_t size) {
    return static_cast<std::size_t>(size < 0 ? INT64_MAX : size);
  };
  engine_.large_request_threshold = in_bytes(settings_.commandlog_request_larger_than);
  engine_.large_reply_threshold = in_bytes(settings_.commandlog_reply_larger_than);
  for (const Kind kind : {Kind::slow, Kind::large_request, Kind::large_reply}) trim(kind);
}

void CommandLog::on_slow_command(const Request& request, std::chrono::nanoseconds duration) try {
  const Session& client = request.session.principal();
  if (client.origin == Session::Origin::replay) return;
  latency_.note(request.command.is(CommandFlag::fast) ? "fast-command" : "command", duration);

  const auto rounded = std::chrono::floor<std::chrono::microseconds>(duration);
  const std::chrono::microseconds threshold = settings_.slowlog_log_slower_than;
  if (threshold.count() < 0 || rounded < threshold || request.command.is(CommandFlag::skip_slowlog)) return;
  if (settings_.slowlog_max_len == 0) return;
  totals_.add(duration);
  request.command.stats.slow.add(duration);
  add(Kind::slow, request, rounded.count());
} catch (const std::bad_alloc&) {
  return;
}

void CommandLog::on_large_request(const Request& request, std::size_t bytes) {
  add(Kind::large_request, request, static_cast<std::int64_t>(bytes));
}

void CommandLog::on_large_reply(const Request& request, std::size_t bytes) {
  add(Kind::large_reply, request, static_cast<std::int64_t>(bytes));
}

void CommandLog::add(Kind kind, const Request& request, std::int64_t cost) try {
  if (max_length(kind) == 0) return;
  const Session& client = request.session.principal();
  log(kind).entries.push_front(
      {.id = log(kind).next_id++,
       .unix_time = clock_.now().time_since_epoch() / std::chrono::seconds(1),
       .cost = cost,
       .words = abridged(request),
       .address = client.link_details().address,
       .client_name = client.name,
       .db = request.session.db,
       .keys = kind == Kind::slow ? std::vector<std::string>() : shown_keys(request)});
  trim(kind);
} catch (const std::bad_alloc&) {
  // The command has run, and must not fail for want of an entry.
  return;
}

std::vector<std::string> CommandLog::abridged(const Request& request) const {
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

std::vector<std::string> CommandLog::shown_keys(const Request& request) const {
  constexpr std::size_t max_checked_length = 4096;
  std::vector<std::string> keys;
  for (const auto& [word, use] : request.command.keys_in(request.arguments)) {
    if (word < settings_.slowlog_entry_max_argc && !has(use, KeyUse::not_key))
      keys.emplace_back(request.arguments[word].substr(0, max_checked_length));
  }
  return keys;
}

std::size_t CommandLog::max_length(Kind kind) const {
  if (kind == Kind::slow) return settings_.slowlog_max_len;
  return kind == Kind::large_request ? settings_.commandlog_large_request_max_len
                                     : settings_.commandlog_large_reply_max_len;
}

void CommandLog::trim(Kind kind) {
  std::deque<Entry>& entries = log(kind).entries;
  if (entries.size() > max_length(kind)) entries.resize(max_length(kind));
}

}  // namespace aerie
