#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "server/acl/access.h"
#include "server/cluster/cluster.h"
#include "server/commands/common/handler.h"
#include "server/monitoring/hot_keys.h"

namespace aerie {
namespace {

using namespace std::chrono_literals;

SlotSet served_slots(const cluster::Cluster* cluster) {
  if (cluster) return cluster->topology.slots_of_my_shard();
  SlotSet all;
  all.insert(SlotRange{0, slot_count - 1});
  return all;
}

void read_metrics(ArgumentReader& args, HotKeys::Options& options) {
  if (!args.accept("metrics", 1)) fail("ERR METRICS parameter is required");
  for (std::int64_t left = to_integer(args.next(), 1, 2, "ERR METRICS count must be > 0 and <= 2"); left > 0;
       --left) {
    if (args.done()) fail("ERR METRICS count does not match number of metric types provided");
    // As in Redis, an unknown one is passed over.
    const std::string name = uppercase(excerpt(args.next()));
    if (name != "CPU" && name != "NET") continue;
    if (std::exchange(name == "CPU" ? options.by_time : options.by_bytes, true))
      fail("ERR METRICS " + name + " defined more than once!");
  }
  if (!options.by_time && !options.by_bytes) fail("ERR METRICS no valid metrics passed. Supported: CPU|NET");
}

SlotSet read_slots(ArgumentReader& args, const SlotSet& served) {
  SlotSet slots;
  for (std::int64_t left =
           to_integer(args.next(), 1, slot_count, "ERR SLOTS count must be between 1 and 16384");
       left > 0; --left) {
    if (args.done()) fail("ERR not enough slot numbers provided");
    const std::optional<Slot> slot = parse_slot(args.next());
    if (!slot) fail("ERR Invalid or out of range slot");
    if (!served.contains(*slot)) fail("ERR slot " + std::to_string(*slot) + " not handled by this node");
    if (slots.contains(*slot)) fail("ERR duplicate slot number");
    slots.insert(*slot);
  }
  return slots;
}

void start(Call& call, HotKeys& hot_keys, const cluster::Cluster* cluster) {
  hot_keys.stop_if_due();
  if (hot_keys.is_active()) fail("ERR hotkey tracking session already in progress");
  ArgumentReader& args = call.args;
  HotKeys::Options options;
  read_metrics(args, options);
  while (!args.done()) {
    if (args.accept("count", 1)) {
      options.count =
          static_cast<std::size_t>(to_integer(args.next(), 1, 64, "ERR COUNT must be between 1 and 64"));
    } else if (args.accept("duration", 1)) {
      options.duration = std::chrono::seconds(
          to_integer(args.next(), 1, 1'000'000, "ERR DURATION must be between 1 and 1000000"));
    } else if (args.accept("sample", 1)) {
      options.sample_ratio = static_cast<std::uint32_t>(to_integer(
          args.next(), 1, std::numeric_limits<std::int32_t>::max(), "ERR SAMPLE ratio must be positive"));
    } else if (args.accept("slots", 1)) {
      if (!cluster) fail("ERR SLOTS parameter cannot be used in non-cluster mode");
      if (options.slots) fail("ERR SLOTS parameter already specified");
      options.slots = read_slots(args, served_slots(cluster));
    } else {
      fail(errors::syntax);
    }
  }
  hot_keys.start(options);
  call.reply.ok();
}

void stop(Call& call, HotKeys& hot_keys) {
  hot_keys.stop_if_due();
  if (!hot_keys.is_active()) return call.reply.null();
  hot_keys.stop();
  call.reply.ok();
}

void reset(Call& call, HotKeys& hot_keys) {
  hot_keys.stop_if_due();
  if (hot_keys.is_active()) fail("ERR hotkey tracking session in progress, stop tracking first");
  hot_keys.reset();
  call.reply.ok();
}

void write_slots(ReplyWriter& reply, const SlotSet& slots) {
  const std::vector<SlotRange> ranges = slots.ranges();
  reply.array(ranges.size());
  for (const auto [first, last] : ranges) {
    reply.array(first == last ? 1 : 2);
    reply.integer(first);
    if (first != last) reply.integer(last);
  }
}

// Many commands take less than a microsecond, so sums are rounded up.
std::int64_t rounded_up(std::chrono::nanoseconds time) {
  return std::chrono::ceil<std::chrono::microseconds>(time).count();
}

void write_keys(Call& call, const HeavyKeys& keys, std::size_t count, std::uint64_t unit) {
  const std::vector<const HeavyKeys::Key*> heaviest = keys.heaviest(count, Access::readable_by(call.session));
  call.reply.array(2 * heaviest.size());
  for (const HeavyKeys::Key* key : heaviest) reply_field(call.reply, key->name, (key->sum + unit - 1) / unit);
}

void get(Call& call, HotKeys& hot_keys, const cluster::Cluster* cluster) {
  hot_keys.stop_if_due();
  ReplyWriter& reply = call.reply;
  const HotKeys::Tracking* tracking = hot_keys.tracking();
  if (!tracking) return reply.null();
  const HotKeys::Options& options = tracking->options;
  const bool shows_sampled = options.slots && options.sample_ratio > 1;

  reply.array(1);
  const ReplyWriter::Placeholder map = reply.defer();
  std::size_t fields = 0;
  const auto name = [&](std::string_view text) {
    ++fields;
    reply.bulk(text);
  };
  const auto field = [&](std::string_view text, std::integral auto number) {
    ++fields;
    reply_field(reply, text, number);
  };
  field("tracking-active", hot_keys.is_active());
  field("sample-ratio", options.sample_ratio);
  name("selected-slots");
  write_slots(reply, options.slots.value_or(served_slots(cluster)));
  if (shows_sampled) field("sampled-commands-selected-slots-us", rounded_up(tracking->sampled.time));
  if (options.slots) field("all-commands-selected-slots-us", rounded_up(tracking->in_slots.time));
  field("all-commands-all-slots-us", rounded_up(tracking->all.time));
  if (shows_sampled) field("net-bytes-sampled-commands-selected-slots", tracking->sampled.bytes);
  if (options.slots) field("net-bytes-all-commands-selected-slots", tracking->in_slots.bytes);
  field("net-bytes-all-commands-all-slots", tracking->all.bytes);
  field("collection-start-time-unix-ms", tracking->start.time_since_epoch() / 1ms);
  field("collection-duration-ms", tracking->duration / 1ms);
  if (options.by_time) {
    field("total-cpu-time-user-ms", tracking->cpu.user / 1ms);
    field("total-cpu-time-sys-ms", tracking->cpu.system / 1ms);
  }
  if (options.by_bytes) field("total-net-bytes", tracking->sampled.bytes);
  if (options.by_time) {
    name("by-cpu-time-us");
    write_keys(call, tracking->by_time, options.count, 1us / 1ns);
  }
  if (options.by_bytes) {
    name("by-net-bytes");
    write_keys(call, tracking->by_bytes, options.count, 1);
  }
  reply.finish_map(map, fields);
}

}  // namespace

void add_hotkeys_commands(CommandTable& table, HotKeys& hot_keys, const cluster::Cluster* cluster) {
  constexpr CommandFlag flags = CommandFlag::admin | CommandFlag::noscript;
  constexpr std::string_view tips = "request_policy:special";
  table.add(Group::server, AclCategory::none,
            {{.name = "hotkeys",
              .arity = -2,
              .summary = "Finds the keys that take the most time and traffic.",
              .subcommands = {
                  {.name = "start",
                   .run = [&hot_keys, cluster](Call& call) { start(call, hot_keys, cluster); },
                   .arity = -2,
                   .flags = flags,
                   .syntax = "METRICS count [CPU] [NET] [COUNT k] [DURATION seconds] [SAMPLE ratio] [SLOTS "
                             "count slot [slot ...]]",
                   .summary = "Starts tracking keys.",
                   .tips = tips},
                  {.name = "stop",
                   .run = with(hot_keys, stop),
                   .arity = 2,
                   .flags = flags,
                   .summary = "Stops tracking, and keeps the results.",
                   .tips = tips},
                  {.name = "get",
                   .run = [&hot_keys, cluster](Call& call) { get(call, hot_keys, cluster); },
                   .arity = 2,
                   .flags = flags,
                   .summary = "Returns the results of the running or the last tracking.",
                   .tips = "nondeterministic_output request_policy:special response_policy:special"},
                  {.name = "reset",
                   .run = with(hot_keys, reset),
                   .arity = 2,
                   .flags = flags,
                   .summary = "Drops the results of a tracking that has stopped.",
                   .tips = tips},
                  help_row(),
              }}});
}

}  // namespace aerie
