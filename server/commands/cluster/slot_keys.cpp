// The commands on the keys of whole slots.
#include <fmt/core.h>

#include <array>
#include <string>
#include <vector>

#include "server/commands/cluster/common.h"
#include "server/commands/common/scanning.h"

namespace aerie::cluster {
namespace {

using store::Cursor;
using store::SlotTables;

const store::Table<store::Entry>& table_of(const Call& call, Slot slot) {
  return call.dataset().database(0).slots()[slot];
}

std::size_t count_keys(const Call& call, const Cluster& cluster, Slot slot) {
  return cluster.migrations.is_incoming(slot) ? 0 : table_of(call, slot).size();
}

void keyslot(Call& call, Cluster& /*cluster*/) { call.reply.integer(slot_of(call.args.next())); }

void countkeysinslot(Call& call, Cluster& cluster) {
  const std::int64_t slot = call.args.next_integer();
  if (slot < 0 || std::cmp_greater_equal(slot, slot_count)) fail("ERR Invalid slot");
  call.reply.integer(static_cast<std::int64_t>(count_keys(call, cluster, static_cast<Slot>(slot))));
}

void getkeysinslot(Call& call, Cluster& cluster) {
  const std::int64_t number = call.args.next_integer();
  const std::int64_t wanted = call.args.next_integer();
  if (number < 0 || std::cmp_greater_equal(number, slot_count) || wanted < 0)
    fail("ERR Invalid slot or number of keys");
  const auto slot = static_cast<Slot>(number);
  std::size_t left = std::min(static_cast<std::size_t>(wanted), count_keys(call, cluster, slot));
  call.reply.array(left);
  for (Cursor cursor = 0; left > 0;) {
    cursor = table_of(call, slot).scan(cursor, [&](const store::Entry& entry) {
      if (left == 0) return;
      call.reply.bulk(entry.key());
      --left;
    });
  }
}

void trimslots(Call& call, const Cluster* cluster) {
  const bool is_replayed = call.session.is_from_primary_or_aof();
  if (!cluster && !is_replayed) fail(disabled_error);
  if (!call.args.accept("RANGES")) fail("ERR missing ranges argument");
  const std::int64_t ranges = call.args.next_integer();
  if (ranges < 1 || call.args.remaining() % 2 != 0 || std::cmp_not_equal(ranges, call.args.remaining() / 2))
    fail("ERR invalid number of ranges");
  const SlotSet slots = to_slot_ranges(call.args.rest());
  if (!is_replayed) {
    for (const Slot slot : slots) {
      if (cluster->topology.owner(slot) == &cluster->topology.myself().head())
        fail(fmt::format("ERR the slot {} is served by this node", slot));
      if (cluster->migrations.is_incoming(slot)) fail(fmt::format("ERR the slot {} is being imported", slot));
    }
  }
  call.dataset().drop_slots(slots);
  call.changed(0);
  call.reply.ok();
}

// A short text whose slot is this one.
const std::string& tag_of(Slot slot) {
  static const std::vector<std::string> tags = [] {
    constexpr std::string_view letters = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    std::vector<std::string> found(slot_count);
    for (std::size_t number = 0, left = slot_count; left > 0; ++number) {
      std::string tag(1, letters[number % letters.size()]);
      for (std::size_t rest = number / letters.size(); rest > 0; rest /= letters.size())
        tag += letters[rest % letters.size()];
      std::string& place = found[slot_of(tag)];
      left -= place.empty();
      if (place.empty()) place = tag;
    }
    return found;
  }();
  return tags[slot];
}

// CLUSTERSCAN's cursor is `run-{tag}-position`. The tag leads a client to the slot's node. A position means
// nothing to another process, which therefore starts that slot again.
std::string cursor_text(const Cluster& cluster, std::size_t slot, Cursor position) {
  if (slot >= slot_count) return "0";
  return fmt::format("{}-{{{}}}-{}", position == 0 ? "0" : cluster.run_mark(),
                     tag_of(static_cast<Slot>(slot)), position);
}

Cursor position_in(std::string_view cursor, const Cluster& cluster) {
  const std::size_t open = cursor.find("-{");
  const std::size_t close = cursor.find("}-", open);
  if (close == std::string_view::npos) fail("ERR Invalid cursor");
  const auto position =
      static_cast<Cursor>(to_integer(cursor.substr(close + 2), 0, INT64_MAX, "ERR Invalid cursor"));
  return cursor.substr(0, open) == cluster.run_mark() ? position % store::Directory::cursor_limit : 0;
}

// Takes SLOT out of the options, and leaves the rest as SCAN has them.
std::optional<Slot> take_slot_option(Arguments options, std::vector<std::string_view>& rest) {
  std::optional<Slot> slot;
  for (std::size_t at = 0; at < options.size(); ++at) {
    if (at % 2 == 0 && at + 1 < options.size() && is_keyword(options[at], "SLOT")) {
      slot = to_slot(options[++at]);
    } else {
      rest.push_back(options[at]);
    }
  }
  return slot;
}

// Replies with keys from `cursor` on, up to the slot `end`. Gives where to go on, and the number of keys.
std::pair<Cursor, std::size_t> scan_slots(Call& call, Cursor cursor, std::size_t end,
                                          const ScanOptions& options) {
  const SlotSet& visible = call.dataset().database(0).slots().visible();
  std::size_t replied = 0;
  for (std::size_t visited = 0; visited < options.count;) {
    if (visible.next(SlotTables::slot_in_cursor(cursor)) >= end)
      return {end * store::Directory::cursor_limit, replied};
    const ScanStep step = scan_keys(call, cursor, options);
    visited += step.visited;
    replied += step.replied;
    cursor = step.next;
    if (cursor == 0 || SlotTables::slot_in_cursor(cursor) >= end)
      return {end * store::Directory::cursor_limit, replied};
  }
  return {cursor, replied};
}

void clusterscan(Call& call, Cluster& cluster) {
  const std::string_view cursor = call.args.next();
  const Cursor position = cursor == "0" ? 0 : position_in(cursor, cluster);
  std::vector<std::string_view> words;
  const std::optional<Slot> named = take_slot_option(call.args.rest(), words);
  ArgumentReader reader(words, 0);
  const ScanOptions options = ScanOptions::read(reader, ScanOptions::Extra::type);
  const std::optional<Slot> implied = options.pattern ? slot_of_pattern(*options.pattern) : std::nullopt;
  const std::optional<Slot> only = named ? named : implied;
  const Slot slot = cursor == "0" ? only.value_or(0) : slot_of(cursor);
  if (named && named != slot) fail("ERR Cursor slot mismatch with SLOT argument");

  const ReplyWriter::Placeholder start = call.reply.defer();
  std::string next = implied && implied != slot ? "0" : cursor_text(cluster, slot, 0);
  std::size_t replied = 0;
  if (cursor != "0" && next != "0") {
    std::size_t end = slot + 1U;
    while (!only && end < slot_count &&
           cluster.topology.owner(static_cast<Slot>(end)) == cluster.topology.owner(slot))
      ++end;
    const auto [reached, keys] = scan_slots(call, SlotTables::start_of(slot) + position, end, options);
    const std::size_t next_slot = reached / store::Directory::cursor_limit;
    next = only && next_slot != slot
               ? "0"
               : cursor_text(cluster, next_slot, reached % store::Directory::cursor_limit);
    replied = keys;
  }
  call.reply.finish_array(start, replied);
  // Each insertion goes before the last.
  call.reply.buffer().insert(start, next + "\r\n");
  call.reply.buffer().insert(start, fmt::format("*2\r\n${}\r\n", next.size()));
}

}  // namespace

void add_slot_key_commands(CommandTable& table, Cluster* cluster) {
  table.extend("cluster", {
                              {.name = "keyslot",
                               .run = in_cluster(cluster, keyslot),
                               .arity = 3,
                               .flags = reporting,
                               .syntax = "key",
                               .summary = "Returns a key's slot."},
                              {.name = "countkeysinslot",
                               .run = in_cluster(cluster, countkeysinslot),
                               .arity = 3,
                               .flags = CommandFlag::stale,
                               .syntax = "slot",
                               .summary = "Counts this node's keys of a slot."},
                              {.name = "getkeysinslot",
                               .run = in_cluster(cluster, getkeysinslot),
                               .arity = 4,
                               .flags = CommandFlag::stale,
                               .syntax = "slot count",
                               .summary = "Lists some of this node's keys of a slot.",
                               .tips = varies},
                          });
  table.add(Group::cluster, AclCategory::keyspace,
            {{.name = "clusterscan",
              .run = in_cluster(cluster, clusterscan),
              .arity = -2,
              .flags = CommandFlag::readonly,
              .keys = {first_key(KeyUse::not_key)},
              .syntax = "cursor [MATCH pattern] [COUNT count] [TYPE type] [SLOT slot]",
              .summary = "Lists the keys of the whole cluster, a few at a time.",
              .tips = "nondeterministic_output request_policy:special response_policy:special"}});
  table.add(Group::server, AclCategory::keyspace,
            {{.name = "trimslots",
              .run = [cluster](Call& call) { trimslots(call, cluster); },
              .arity = -5,
              .flags = CommandFlag::write,
              .syntax = "RANGES numranges startslot endslot [startslot endslot ...]",
              .summary = "Removes all keys of slots that this node does not serve.",
              .acl = AclCategory::dangerous}});
}

}  // namespace aerie::cluster
