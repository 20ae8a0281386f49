#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>

#include "server/acl/access.h"
#include "server/commands/common/handler.h"
#include "server/monitoring/command_info.h"
#include "server/monitoring/latency_monitor.h"
#include "server/monitoring/stalls.h"

namespace aerie {
namespace {

using Spike = LatencyMonitor::Spike;

void latest(Call& call, LatencyMonitor& monitor) {
  call.reply.array(monitor.events.size());
  for (const auto& [event, history] : monitor.events) {
    call.reply.array(4);
    call.reply.bulk(event);
    call.reply.integer(history.spikes.back().unix_time);
    call.reply.integer(history.spikes.back().duration.count());
    call.reply.integer(history.worst.count());
  }
}

void history(Call& call, LatencyMonitor& monitor) {
  const auto event = monitor.events.find(call.args.next());
  if (event == monitor.events.end()) return call.reply.array(0);
  call.reply.array(event->second.spikes.size());
  for (const auto& [time, duration] : event->second.spikes) {
    call.reply.array(2);
    call.reply.integer(time);
    call.reply.integer(duration.count());
  }
}

void reset(Call& call, LatencyMonitor& monitor, Stalls& stalls) {
  const std::int64_t before = std::ssize(monitor.events);
  if (call.args.done()) {
    monitor.events.clear();
    stalls.clear();
  }
  for (const std::string_view event : call.args.rest()) monitor.events.erase(std::string(event));
  call.reply.integer(before - std::ssize(monitor.events));
}

void graph(Call& call, LatencyMonitor& monitor) {
  constexpr std::int64_t widest_bar = 50;
  const std::string_view name = call.args.next();
  const auto event = monitor.events.find(name);
  if (event == monitor.events.end())
    fail("ERR No samples available for event '" + std::string(excerpt(name)) + "'");
  const auto& [spikes, worst] = event->second;
  const auto [low, high] = std::ranges::minmax(spikes, {}, &Spike::duration);
  const std::int64_t now = call.now().time_since_epoch() / std::chrono::seconds(1);
  std::string text = fmt::format("{} - high {} ms, low {} ms (all time high {} ms)\n", name,
                                 high.duration.count(), low.duration.count(), worst.count());
  for (const auto& [time, duration] : spikes) {
    const std::string bar(
        static_cast<std::size_t>(std::max<std::int64_t>(1, widest_bar * duration / high.duration)), '#');
    text += fmt::format("{:>8} s ago {} {} ms\n", now - time, bar, duration.count());
  }
  call.reply.verbatim(text);
}

std::string describe_stalls(Call& call, const Stalls& stalls, const CommandTable& table) {
  if (stalls.all().empty()) return "";
  const KeyFilter shows_key = Access::readable_by(call.session);
  const bool shows_client = Access::may_list_clients(call.session, table);
  std::string text = "These stalls held up all clients, the latest first:\n";
  for (const Stalls::Stall& stall : stalls.all()) {
    text += fmt::format("{} s ago, for {}\n",
                        std::max<std::int64_t>((call.now() - stall.time) / std::chrono::seconds(1), 0),
                        Stalls::describe(stall, shows_key, shows_client));
  }
  return text;
}

std::string describe_spikes(const LatencyMonitor& monitor, const Settings& settings) {
  if (monitor.events.empty()) {
    return settings.latency_monitor_threshold.count() == 0
               ? "Latency monitoring is off. CONFIG SET latency-monitor-threshold <milliseconds> switches it "
                 "on.\n"
               : "Nothing has taken as long as latency-monitor-threshold.\n";
  }
  std::string text;
  for (const auto& [event, history] : monitor.events) {
    std::chrono::milliseconds sum{0};
    for (const Spike& spike : history.spikes) sum += spike.duration;
    text +=
        fmt::format("{}: {} latency spikes, of {} ms on average. The worst ever took {} ms.\n", event,
                    history.spikes.size(), sum.count() / std::ssize(history.spikes), history.worst.count());
  }
  if (monitor.events.contains("command"))
    text += "SLOWLOG GET shows the slow commands. Read big values in parts, with SCAN and its kin.\n";
  if (monitor.events.contains("fast-command"))
    text += "Commands that do little work were slow. See whether the machine swaps or lacks CPU time.\n";
  return text;
}

void write_histogram(ReplyWriter& reply, const LatencyHistogram& latencies) {
  const auto calls_within = calls_within_microseconds(latencies);
  reply.map(2);
  reply.bulk("calls");
  reply.integer(calls_within.empty() ? 0 : calls_within.rbegin()->second);
  reply.bulk("histogram_usec");
  reply.map(calls_within.size());
  for (const auto& [microseconds, count] : calls_within) {
    reply.integer(microseconds);
    reply.integer(count);
  }
}

void histogram(Call& call, const CommandTable& table) {
  const Arguments names = call.args.rest();
  const auto is_named = [&](const Command* command) {
    return command && std::ranges::any_of(
                          names, [&](std::string_view name) { return is_keyword(name, command->full_name); });
  };
  const ReplyWriter::Placeholder placeholder = call.reply.defer();
  std::size_t count = 0;
  for (const Command& command : table.all()) {
    if (!command.stats.latencies || !(names.empty() || is_named(&command) || is_named(command.parent)))
      continue;
    call.reply.bulk(command.full_name);
    write_histogram(call.reply, *command.stats.latencies);
    ++count;
  }
  call.reply.finish_map(placeholder, count);
}

}  // namespace

void add_latency_commands(CommandTable& table, LatencyMonitor& monitor, Stalls& stalls) {
  using enum CommandFlag;
  constexpr CommandFlag flags = admin | noscript | loading | stale;
  constexpr std::string_view tips =
      "nondeterministic_output request_policy:all_nodes response_policy:special";
  const CommandTable& all = table;
  table.add(Group::server, AclCategory::none,
            {{.name = "latency",
              .arity = -2,
              .summary = "Reports on latency.",
              .subcommands = {
                  {.name = "latest",
                   .run = with(monitor, latest),
                   .arity = 2,
                   .flags = flags,
                   .summary = "Returns each event's latest and worst spike.",
                   .tips = tips},
                  {.name = "history",
                   .run = with(monitor, history),
                   .arity = 3,
                   .flags = flags,
                   .syntax = "event",
                   .summary = "Returns an event's spikes.",
                   .tips = tips},
                  {.name = "graph",
                   .run = with(monitor, graph),
                   .arity = 3,
                   .flags = flags,
                   .syntax = "event",
                   .summary = "Draws an event's spikes.",
                   .tips = tips},
                  {.name = "doctor",
                   .run =
                       [&](Call& call) {
                         call.reply.verbatim(describe_stalls(call, stalls, all) +
                                             describe_spikes(monitor, call.settings()));
                       },
                   .arity = 2,
                   .flags = flags,
                   .summary = "Gives the causes of stalls, and summarizes the latency spikes.",
                   .tips = tips},
                  {.name = "histogram",
                   .run = with(all, histogram),
                   .arity = -2,
                   .flags = flags,
                   .syntax = "[command [command ...]]",
                   .summary = "Returns the distribution of commands' times.",
                   .tips = tips},
                  {.name = "reset",
                   .run = [&](Call& call) { reset(call, monitor, stalls); },
                   .arity = -2,
                   .flags = flags,
                   .syntax = "[event [event ...]]",
                   .summary = "Forgets the spikes of these events, or of all.",
                   .tips = "request_policy:all_nodes response_policy:agg_sum"},
                  help_row(),
              }}});
}

}  // namespace aerie
