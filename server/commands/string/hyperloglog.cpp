#include "store/types/string/hyperloglog.h"

#include <cstdint>

#include "server/commands/common/handler.h"
#include "server/commands/string/family.h"
#include "store/types/string/events.h"

namespace aerie {
namespace {

using store::HyperLogLog;

void check(const KeyReader& key) {
  switch (key.as<HyperLogLog>().check()) {
    case HyperLogLog::Validity::valid: return;
    case HyperLogLog::Validity::foreign: fail("WRONGTYPE Key is not a valid HyperLogLog string value.");
    case HyperLogLog::Validity::damaged: fail("INVALIDOBJ Corrupted HLL object detected");
  }
}

HyperLogLog::Union unite(Call& call, Arguments names) {
  HyperLogLog::Union all;
  for (const std::string_view name : names) {
    const auto part = call.read<HyperLogLog>(name);
    if (!part) continue;
    check(part);
    part->add_to(all);
  }
  return all;
}

void pfadd(Call& call) {
  auto sketch = call.write<HyperLogLog>(call.args.next());
  if (call.has_failed()) return;
  std::int64_t changes = sketch ? 0 : 1;
  if (sketch) {
    check(sketch);
  } else {
    sketch.put_string(HyperLogLog::empty());
  }
  for (const std::string_view element : call.args.rest()) changes += sketch->add(element) ? 1 : 0;
  if (changes > 0) sketch.changed(events::pfadd, changes);
  call.reply.integer(changes > 0);
}

void pfcount(Call& call) {
  if (call.args.remaining() > 1) return call.reply.integer(unite(call, call.args.rest()).count());
  const auto sketch = call.read<HyperLogLog>(call.args.next());
  if (!sketch) return call.reply.integer(0);
  check(sketch);
  if (const auto count = sketch->cached_count()) return call.reply.integer(*count);
  // The count is cached in the string itself, where GET can see it.
  auto stale = call.write<HyperLogLog>(sketch.key());
  call.reply.integer(stale->recount());
  stale.changed(events::unannounced);
}

void pfmerge(Call& call) {
  const Arguments names = call.args.rest();
  const HyperLogLog::Union all = unite(call, names);
  auto target = call.write<HyperLogLog>(names.front());
  if (!target) target.put_string(HyperLogLog::empty());
  target->assign(all);
  target.changed(events::pfadd);
  call.reply.ok();
}

}  // namespace

void add_hyperloglog_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::hyperloglog, AclCategory::hyperloglog,
            {
                {.name = "pfadd",
                 .run = pfadd,
                 .arity = -2,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(rw_insert)},
                 .syntax = "key [element [element ...]]",
                 .summary = "Adds elements to a HyperLogLog."},
                {.name = "pfcount",
                 .run = pfcount,
                 .arity = -2,
                 .flags = readonly | may_replicate,
                 .keys = {keys_from(1, rw | access)},
                 .syntax = "key [key ...]",
                 .summary = "Estimates the number of distinct elements in one or more HyperLogLogs."},
                {.name = "pfmerge",
                 .run = pfmerge,
                 .arity = -2,
                 .flags = write | denyoom,
                 .keys = {first_key(rw_insert | access), keys_from(2, ro_access)},
                 .syntax = "destkey [sourcekey [sourcekey ...]]",
                 .summary = "Merges HyperLogLogs into one."},
            });
}

}  // namespace aerie
