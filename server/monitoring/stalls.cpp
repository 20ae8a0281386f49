#include "server/monitoring/stalls.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <utility>

#include "server/command/for_each_key.h"
#include "server/monitoring/redaction.h"
#include "server/process/log.h"
#include "server/process/resources.h"

namespace aerie {
namespace {

using namespace std::chrono_literals;

// A longer one is not kept, since only a whole name can be checked against a user's rules.
constexpr std::size_t max_key_length = 4096;
constexpr auto log_interval = 10s;
constexpr std::string_view not_run =
    "the system did not run the process: it was stopped, swapped out or out of CPU time";

Stalls::Duration own_cpu_time() {
  const CpuTime time = thread_cpu_time();
  return time.user + time.system;
}

}  // namespace

std::string identify_client(const Session& session) {
  std::string text = fmt::format("id={} addr={}", session.id.get(), session.link_details().address);
  return session.name.empty() ? text : text + " name=" + std::string(excerpt(session.name));
}

Stalls::Stalls(const Settings& settings, Engine& engine, const Dataset& dataset, const Clock& clock,
               const Counters& counters, Info& info)
    : settings_(settings),
      engine_(engine),
      dataset_(dataset),
      clock_(clock),
      counters_(counters),
      cpu_time_(own_cpu_time()) {
  engine.costly_command_observers.add(*this);
  info.add(InfoSection::debug, [this](InfoFields& fields) { fields.set("eventloop_stalls", count_); });
  info.on_reset([this] { count_ = 0; });
}

void Stalls::on_slow_command(const Request& request, Duration duration) try {
  if (duration < shortest_command || (longest_command_ && duration < longest_command_->duration)) return;
  const Session& client = request.session.principal();
  // A transaction or a script ends after its commands, and one of those may say more.
  if (longest_command_ && longest_command_->client_id == client.id &&
      longest_command_->duration > duration / 2 &&
      (is_exec(request.command) || request.command.group == Group::scripting) && longest_command_->key)
    return;
  SlowCommand command{.duration = duration,
                      .name = uppercase(request.command.full_name),
                      .db = request.session.db,
                      .client_id = client.id,
                      .client = identify_client(client)};
  std::ranges::replace(command.name, '|', ' ');
  // Unlike a script's text, its digest or name is no data.
  if (command.name.starts_with("EVALSHA") || command.name.starts_with("FCALL"))
    command.name += ' ' + quoted_key(request.arguments[1]);
  note_keys(request, command);
  longest_command_ = std::move(command);
} catch (const std::bad_alloc&) {
  return;
}

void Stalls::note_keys(const Request& request, SlowCommand& command) const {
  constexpr std::size_t max_compared = 32;
  std::size_t biggest = 0;
  for_each_key(request.command, request.arguments, [&](std::string_view key, bool is_key) {
    if (!is_key || ++command.key_count > max_compared || key.size() > max_key_length) return;
    const store::Entry* entry = dataset_.database(command.db).find(key);
    const std::size_t bytes = entry ? entry->memory() : 0;
    if (command.key && bytes <= biggest) return;
    command.key = key;
    biggest = bytes;
  });
}

// A process that is stopped while it sleeps has no long turn. It shows in that its timer is late.
void Stalls::note_cron(Duration so_far) try {
  has_had_cron_ = true;
  const Clock::Steady now = clock_.steady();
  const Duration late = now - std::exchange(cron_due_, now + Duration(1s) / settings_.hz).value_or(now);
  const Duration unexplained = late - (std::exchange(busy_since_cron_, -so_far) + so_far);
  if (unexplained < shortest) return;
  record({.duration = unexplained, .cause = std::string(not_run)});
} catch (const std::bad_alloc&) {
  return;
}

void Stalls::end_turn(Duration duration, std::uint64_t commands) {
  // A busy script turns the loop itself, so the turn may seem shorter than it.
  if (longest_command_) [[unlikely]]
    duration = std::max(duration, longest_command_->duration);
  busy_since_cpu_time_ += duration;
  busy_since_cron_ += duration;
  if (duration >= shortest) [[unlikely]]
    note_long_turn(duration, commands);
  if (std::exchange(has_had_cron_, false) || duration >= shortest) [[unlikely]] {
    cpu_time_ = own_cpu_time();
    busy_since_cpu_time_ = {};
  }
  parts_ = {};
  longest_command_.reset();
  evicted_before_ = counters_.evicted_keys;
}

[[gnu::cold]] void Stalls::note_long_turn(Duration duration, std::uint64_t commands) try {
  const Duration without_cpu =
      std::clamp(busy_since_cpu_time_ - (own_cpu_time() - cpu_time_), Duration(0), duration);
  std::string cause = cause_of(duration, without_cpu, commands);
  record({.duration = duration,
          .cause = std::move(cause),
          .longest_command = std::move(longest_command_),
          .without_cpu = without_cpu});
} catch (const std::bad_alloc&) {
  return;
}

std::string Stalls::cause_of(Duration duration, Duration without_cpu, std::uint64_t commands) const {
  const auto has_most = [&](Part part) { return parts_[static_cast<std::size_t>(part)] > duration / 2; };
  if (longest_command_ && longest_command_->duration > duration / 2) return "";
  if (has_most(Part::aof)) return "writing the append-only file";
  if (has_most(Part::jobs)) return std::string(activity_);
  if (has_most(Part::links)) return "replication or a slot's migration";
  if (has_most(Part::cron)) return "serverCron";
  if (without_cpu > duration / 2 && !longest_command_) return std::string(not_run);
  std::string cause = fmt::format("serving clients, with {} commands", commands);
  if (counters_.evicted_keys > evicted_before_)
    cause += fmt::format(" that evicted {} keys", counters_.evicted_keys - evicted_before_);
  return cause;
}

void Stalls::record(Stall stall) {
  ++count_;
  stall.time = clock_.now();
  if (stall.duration >= shortest_logged &&
      (!last_logged_ || clock_.steady() - *last_logged_ >= log_interval)) {
    last_logged_ = clock_.steady();
    const bool is_shown = !settings_.hide_user_data_from_log;
    log::notice("All clients were held up for {}",
                describe(
                    stall, [&](int, std::string_view) { return is_shown; }, is_shown));
  }
  stalls_.push_front(std::move(stall));
  if (stalls_.size() > latest_kept + longest_kept)
    stalls_.erase(
        std::ranges::min_element(stalls_.begin() + latest_kept, stalls_.end(), {}, &Stall::duration));
}

std::string Stalls::describe(const Stall& stall, const KeyFilter& shows_key, bool shows_client) {
  std::string text = fmt::format("{} ms: {}", stall.duration / 1ms, stall.cause);
  if (const std::optional<SlowCommand>& command = stall.longest_command) {
    text += stall.cause.empty()
                ? command->name
                : fmt::format(". The longest command took {} ms: {}", command->duration / 1ms, command->name);
    if (command->key && shows_key(command->db, *command->key))
      text += fmt::format(" on {}{} in database {}", quoted_key(*command->key),
                          command->key_count > 1 ? fmt::format(" and {} more", command->key_count - 1) : "",
                          command->db);
    if (command->client_id != 0)
      text +=
          ", from the client " + (shows_client ? command->client : fmt::format("id={}", command->client_id));
  }
  if (stall.without_cpu > stall.duration / 2 && stall.cause != not_run)
    text += fmt::format(". For {} ms of it the server was waiting, not computing", stall.without_cpu / 1ms);
  return text + '.';
}

}  // namespace aerie
