#include "admin/top/meters.h"

#include <algorithm>

#include "admin/top/ranking.h"
#include "admin/top/replies.h"

namespace aerie::admin::top {
namespace {

constexpr double microsecond = 1e-6;

double rate(double before, double after, Seconds elapsed) {
  return (after >= before ? after - before : after) / std::max(elapsed.count(), microsecond);
}

std::map<std::string, double> command_rates(const InfoReply& before, const InfoReply& after,
                                            std::string_view part, Seconds elapsed) {
  std::map<std::string, std::uint64_t> earlier = before.parts("cmdstat_", part);
  std::map<std::string, double> rates;
  for (const auto& [name, count] : after.parts("cmdstat_", part))
    rates[name] = rate(static_cast<double>(earlier[name]), static_cast<double>(count), elapsed);
  return rates;
}

double sum_without_reports(const std::map<std::string, double>& by_command) {
  double sum = 0;
  for (const auto& [name, figure] : by_command) {
    const bool is_report = name == "info" || name == "client|list" || name == "memory|topkeys" ||
                           name == "memory|prefixes" || name.starts_with("hotkeys|") ||
                           name.starts_with("cluster|");
    if (!is_report) sum += figure;
  }
  return sum;
}

}  // namespace

Rates rates_between(const InfoReply& before, const InfoReply& after, Seconds elapsed) {
  const auto of = [&](const std::string& name) {
    return rate(figure_of(before.text(name)), figure_of(after.text(name)), elapsed);
  };
  Rates rates{.requests = of("total_commands_processed"),
              .cpu = of("used_cpu_sys") + of("used_cpu_user"),
              .hits = of("keyspace_hits"),
              .misses = of("keyspace_misses"),
              .evicted = of("evicted_keys"),
              .expired = of("expired_keys"),
              .errors = of("total_error_replies"),
              .bytes_in = of("total_net_input_bytes"),
              .bytes_out = of("total_net_output_bytes")};
  rates.command_calls = sum_without_reports(command_rates(before, after, "calls", elapsed));
  rates.command_cpu = sum_without_reports(command_rates(before, after, "usec", elapsed)) * microsecond;
  return rates;
}

std::vector<CommandRow> commands_between(const InfoReply& before, const InfoReply& after, Seconds elapsed) {
  std::map<std::string, double> microseconds = command_rates(before, after, "usec", elapsed);
  std::vector<CommandRow> rows;
  for (const auto& [name, calls] : command_rates(before, after, "calls", elapsed)) {
    if (calls > 0) rows.push_back({name_of(name), calls, microseconds[name] * microsecond});
  }
  rank(rows);
  return rows;
}

Listing<ClientRow> ClientMeter::read(std::string_view list, TimePoint now) {
  Listing<ClientRow> clients{.note = time_ ? "" : measuring};
  std::map<std::uint64_t, Counters> counters;
  while (!list.empty()) {
    const std::string_view line = list.substr(0, list.find('\n'));
    list.remove_prefix(std::min(line.size() + 1, list.size()));
    const auto part = [line](std::string_view name) { return find_part(line, name, ' ').value_or(""); };
    const std::uint64_t id = to_count(part("id"));
    const std::string_view cpu = part("tot-cpu-us");
    const Counters after{.commands = figure_of(part("tot-cmds")),
                         .cpu_microseconds = figure_of(cpu),
                         .traffic = figure_of(part("tot-net-in")) + figure_of(part("tot-net-out"))};
    counters[id] = after;
    if (!time_) continue;

    // A client that was not there has done all its work since.
    const Counters before = counters_[id];
    const Seconds elapsed = now - *time_;
    ClientRow row{.name = name_of(part("name")),
                  .address = name_of(part("addr")),
                  .user = name_of(part("user")),
                  .last_command = name_of(part("cmd")),
                  .commands = rate(before.commands, after.commands, elapsed),
                  .traffic = rate(before.traffic, after.traffic, elapsed),
                  .memory = figure_of(part("tot-mem"))};
    // Its address alone would pass for an application's.
    if (row.name.empty() && part("flags").find('M') != std::string_view::npos) row.name = "(primary link)";
    if (!cpu.empty()) row.cpu = rate(before.cpu_microseconds, after.cpu_microseconds, elapsed) * microsecond;
    clients.rows.push_back(std::move(row));
  }
  rank(clients.rows);
  counters_ = std::move(counters);
  time_ = now;
  return clients;
}

}  // namespace aerie::admin::top
