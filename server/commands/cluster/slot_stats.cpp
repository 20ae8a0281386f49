// CLUSTER SLOT-STATS.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "server/commands/cluster/common.h"
#include "server/commands/common/help.h"

namespace aerie::cluster {
namespace {

struct Metric {
  std::string_view name;
  SlotMetric needs;
  std::uint64_t (*read)(const store::Database& keys, const SlotStats& stats, Slot slot);
};

constexpr auto metrics = std::to_array<Metric>({
    {"key-count", SlotMetric::none,
     [](const store::Database& keys, const SlotStats&, Slot slot) -> std::uint64_t {
       return keys.slots()[slot].size();
     }},
    {"memory-bytes", SlotMetric::memory,
     [](const store::Database& keys, const SlotStats&, Slot slot) -> std::uint64_t {
       return keys.slots()[slot].empty() ? 0 : keys.sizes().memory_of(slot) + keys.slots()[slot].memory();
     }},
    {"cpu-usec", SlotMetric::cpu,
     [](const store::Database&, const SlotStats& stats, Slot slot) {
       return static_cast<std::uint64_t>(stats.of(slot).cpu / std::chrono::microseconds(1));
     }},
    {"network-bytes-in", SlotMetric::network,
     [](const store::Database&, const SlotStats& stats, Slot slot) { return stats.of(slot).bytes_in; }},
    {"network-bytes-out", SlotMetric::network,
     [](const store::Database&, const SlotStats& stats, Slot slot) { return stats.of(slot).bytes_out; }},
});

bool is_enabled(const Call& call, const Metric& metric) {
  return has_all(call.settings().cluster_slot_stats_enabled, metric.needs);
}

std::vector<Slot> slots_in_range(Call& call, const Cluster& cluster) {
  const Slot first = to_slot(call.args.next());
  const Slot last = to_slot(call.args.next());
  if (first > last)
    fail(fmt::format("ERR Start slot number {} is greater than end slot number {}", first, last));
  std::vector<Slot> slots;
  for (const Slot slot : cluster.topology.slots_of_my_shard()) {
    if (slot >= first && slot <= last) slots.push_back(slot);
  }
  return slots;
}

struct Order {
  std::optional<std::int64_t> limit;
  std::optional<bool> is_ascending;
};

Order read_order(ArgumentReader& args) {
  Order order;
  while (!args.done()) {
    bool is_repeated = false;
    if (args.accept("LIMIT", 1)) {
      const std::int64_t limit =
          to_integer(args.next(), 1, slot_count,
                     "ERR Limit has to lie in between 1 and 16384 (maximum number of slots).");
      is_repeated = std::exchange(order.limit, limit).has_value();
    } else if (const bool is_ascending = args.accept("ASC"); is_ascending || args.accept("DESC")) {
      is_repeated = std::exchange(order.is_ascending, is_ascending).has_value();
    } else {
      fail(errors::syntax);
    }
    if (is_repeated) fail("ERR Multiple filters of the same type are disallowed.");
  }
  return order;
}

std::vector<Slot> slots_in_order(Call& call, const Cluster& cluster) {
  constexpr std::int64_t usual_limit = 16;
  const std::string_view name = call.args.next();
  const auto* const metric = std::ranges::find_if(
      metrics, [&](const Metric& one) { return is_keyword(name, one.name) && is_enabled(call, one); });
  if (metric == metrics.end()) fail("ERR Unrecognized sort metric for ORDERBY.");
  const Order order = read_order(call.args);
  std::vector<std::pair<std::uint64_t, Slot>> ranked;
  for (const Slot slot : cluster.topology.slots_of_my_shard()) {
    const std::uint64_t value = metric->read(call.dataset().database(0), cluster.slot_stats, slot);
    ranked.emplace_back(order.is_ascending == true ? value : ~value, slot);
  }
  const auto end = ranked.begin() + std::min(order.limit.value_or(usual_limit), std::ssize(ranked));
  std::partial_sort(ranked.begin(), end, ranked.end());
  std::vector<Slot> slots;
  for (const auto& [rank, slot] : std::span(ranked.begin(), end)) slots.push_back(slot);
  return slots;
}

void slot_stats(Call& call, Cluster& cluster) {
  const bool is_range = call.args.remaining() == 3 && call.args.accept("SLOTSRANGE");
  if (!is_range && !call.args.accept("ORDERBY")) fail_subcommand(call);
  const std::vector<Slot> slots = is_range ? slots_in_range(call, cluster) : slots_in_order(call, cluster);
  const auto shown =
      std::ranges::count_if(metrics, [&](const Metric& metric) { return is_enabled(call, metric); });
  call.reply.array(slots.size());
  for (const Slot slot : slots) {
    call.reply.array(2);
    call.reply.integer(slot);
    call.reply.map(static_cast<std::size_t>(shown));
    for (const Metric& metric : metrics) {
      if (is_enabled(call, metric))
        reply_field(call.reply, metric.name,
                    metric.read(call.dataset().database(0), cluster.slot_stats, slot));
    }
  }
}

}  // namespace

void add_slot_stats_command(CommandTable& table, Cluster* cluster) {
  table.extend("cluster",
               {
                   {.name = "slot-stats",
                    .run = in_cluster(cluster, slot_stats),
                    .arity = -4,
                    .flags = reporting,
                    .syntax = "<SLOTSRANGE start-slot end-slot | ORDERBY metric [LIMIT limit] [ASC | DESC]>",
                    .summary = "Returns the keys, memory, time and traffic of this shard's slots.",
                    .tips = "nondeterministic_output request_policy:all_shards"},
               });
}

}  // namespace aerie::cluster
