#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "server/commands/common/handler.h"
#include "store/keyspace/type_descriptor.h"

namespace aerie {
namespace {

constexpr std::string_view same_object = "ERR source and destination objects are the same";

void del(Call& call) {
  std::int64_t removed = 0;
  for (const std::string_view name : call.args.rest()) {
    auto key = call.remove(name);
    if (!key) continue;
    key.erase();
    key.changed(events::del);
    ++removed;
  }
  call.reply.integer(removed);
}

void exists(Call& call) {
  std::int64_t found = 0;
  for (const std::string_view name : call.args.rest()) found += call.read(name, Use::inspect) ? 1 : 0;
  call.reply.integer(found);
}

void touch(Call& call) {
  std::int64_t found = 0;
  for (const std::string_view name : call.args.rest()) {
    auto key = call.read(name, Use::inspect);
    if (!key) continue;
    key.touch();
    ++found;
  }
  call.reply.integer(found);
}

void type(Call& call) {
  const auto key = call.read(call.args.next(), Use::inspect);
  call.reply.simple(key ? store::name_of(key.type()) : "none");
}

// A key that is given another's value. Redis announces it as new even if it was there, then the command's
// own events, and last what was overwritten. A handle that has replaced a value would start with that.
class Arrival {
 public:
  // It must not open the key again: fields that expired then would be propagated before their hash is there.
  explicit Arrival(KeyWriter& target) : key_(target) {
    key_.imply_no_events();
    key_.changed(events::new_key, 0);
  }

  void finish(Event event, std::optional<store::Type> replaced) {
    key_.changed(event);
    if (replaced) key_.changed(events::overwritten, 0);
    if (replaced && *replaced != key_.type()) key_.changed(events::type_changed, 0);
  }

 private:
  KeyWriter& key_;
};

std::optional<store::Type> type_of(const KeyReader& key) {
  return key ? std::optional(key.type()) : std::nullopt;
}

void transfer(KeyWriter& source, Event departure, KeyWriter& target, Event event) {
  const auto replaced = type_of(target);
  source.move_to(target);
  Arrival arrival(target);
  source.changed(departure, 0);
  arrival.finish(event, replaced);
}

// False if nothing was renamed.
bool rename_key(Call& call, bool may_replace) {
  auto source = call.write(call.args.next());
  const std::string_view name = call.args.next();
  if (!source) call.fail_on_return(errors::no_such_key);
  if (!source || name == source.key() || (!may_replace && call.read(name, Use::peek))) return false;
  auto target = call.write(name);
  transfer(source, events::rename_from, target, events::rename_to);
  return true;
}

void rename(Call& call) {
  rename_key(call, true);
  call.reply.ok();
}

void renamenx(Call& call) { call.reply.integer(rename_key(call, false)); }

void move(Call& call) {
  if (call.settings().cluster_enabled) fail("ERR MOVE is not allowed in cluster mode");
  const std::string_view name = call.args.next();
  const int db = to_database(call, call.args.next());
  if (db == call.session.db) fail(same_object);
  auto source = call.write(name);
  if (!source) return call.reply.integer(0);
  auto target = call.write_in(db, name);
  if (target) return call.reply.integer(0);
  transfer(source, events::move_from, target, events::move_to);
  call.reply.integer(1);
}

void copy(Call& call) {
  const std::string_view from = call.args.next();
  const std::string_view to = call.args.next();
  int db = call.session.db;
  bool may_replace = false;
  while (!call.args.done()) {
    if (call.args.accept("replace")) {
      may_replace = true;
    } else if (call.args.accept("db", 1)) {
      db = to_database(call, call.args.next());
    } else {
      fail(errors::syntax);
    }
  }
  if (db == call.session.db && from == to) fail(same_object);

  const auto source = call.read(from);
  if (!source) return call.reply.integer(0);
  auto target = call.write_in(db, to);
  const auto replaced = type_of(target);
  if (replaced && !may_replace) return call.reply.integer(0);
  if (!store::descriptor_of(source.type()).allows_copy()) fail("ERR not supported for this module key");
  target.put(store::OwnedValue::copy_of(source.value()), source.expiry());
  Arrival(target).finish(events::copy_to, replaced);
  call.reply.integer(1);
}

template <void (*describe)(Call&, const store::Value&)>
void object(Call& call) {
  const auto key = call.read(call.args.next(), Use::probe);
  if (key) {
    describe(call, key.value());
  } else {
    call.reply.null();
  }
}

// Fails unless uses are being counted, or are not, as the caller needs.
const store::AccessClock& access_clock(const Call& call, bool needs_counts) {
  const store::AccessClock& clock = call.dataset().access_clock();
  if (needs_counts == (clock.measure() == store::AccessClock::Measure::frequency)) return clock;
  fail(std::string("ERR An LFU maxmemory policy is ") +
       (needs_counts ? "not selected, access frequency" : "selected, idle time") +
       " not tracked. Please note that when switching between policies at runtime LRU and LFU data will take "
       "some time to adjust.");
}

void encoding(Call& call, const store::Value& value) { call.reply.bulk(value.encoding()); }
void refcount(Call& call, const store::Value& /*value*/) { call.reply.integer(1); }
void freq(Call& call, const store::Value& value) {
  call.reply.integer(access_clock(call, true).frequency(value.entry()));
}
void idletime(Call& call, const store::Value& value) {
  call.reply.integer(access_clock(call, false).idle_time(value.entry()).count());
}

CommandRow object_row(std::string_view name, Handler run, std::string_view summary) {
  return {.name = name,
          .run = std::move(run),
          .arity = 3,
          .flags = CommandFlag::readonly,
          .keys = {key_at(2, KeyUse::ro)},
          .syntax = "key",
          .summary = summary,
          .tips = "nondeterministic_output"};
}

}  // namespace

void add_key_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  constexpr std::string_view summed = "request_policy:multi_shard response_policy:agg_sum";
  table.add(Group::generic, AclCategory::keyspace,
            {
                {.name = "del",
                 .run = del,
                 .arity = -2,
                 .flags = write,
                 .keys = {keys_from(1, rm_remove)},
                 .syntax = "key [key ...]",
                 .summary = "Removes keys.",
                 .tips = summed},
                {.name = "unlink",
                 .run = del,
                 .arity = -2,
                 .flags = write | fast,
                 .keys = {keys_from(1, rm_remove)},
                 .syntax = "key [key ...]",
                 .summary = "Removes keys, as DEL does: both free a big value in the background.",
                 .tips = summed},
                {.name = "exists",
                 .run = exists,
                 .arity = -2,
                 .flags = readonly | fast,
                 .keys = {keys_from(1, ro)},
                 .syntax = "key [key ...]",
                 .summary = "Counts the given keys that exist.",
                 .tips = summed},
                {.name = "touch",
                 .run = touch,
                 .arity = -2,
                 .flags = readonly | fast,
                 .keys = {keys_from(1, ro)},
                 .syntax = "key [key ...]",
                 .summary = "Marks keys as just used, and counts those that exist.",
                 .tips = summed},
                {.name = "type",
                 .run = type,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(ro)},
                 .syntax = "key",
                 .summary = "Returns the type of a key's value."},
                {.name = "rename",
                 .run = rename,
                 .arity = 3,
                 .flags = write,
                 .keys = {first_key(rw_access_remove), key_at(2, ow_update)},
                 .syntax = "key newkey",
                 .summary = "Renames a key, replacing any key of the new name."},
                {.name = "renamenx",
                 .run = renamenx,
                 .arity = 3,
                 .flags = write | fast,
                 .keys = {first_key(rw_access_remove), key_at(2, ow_insert)},
                 .syntax = "key newkey",
                 .summary = "Renames a key, unless the new name is taken."},
                {.name = "move",
                 .run = move,
                 .arity = 3,
                 .flags = write | fast,
                 .keys = {first_key(rw_access_update)},
                 .syntax = "key db",
                 .summary = "Moves a key to another database, if its name is free there."},
                {.name = "copy",
                 .run = copy,
                 .arity = -3,
                 .flags = write | denyoom,
                 .keys = {first_key(ro_access), key_at(2, ow_update)},
                 .syntax = "source destination [DB destination-db] [REPLACE]",
                 .summary = "Copies a key's value and expiry time to another key."},
            });
  table.add(
      Group::generic, AclCategory::keyspace,
      {
          {.name = "object",
           .arity = -2,
           .summary = "Inspects how a key is stored.",
           .subcommands =
               {
                   object_row("encoding", object<encoding>, "Returns a value's internal encoding."),
                   object_row("freq", object<freq>,
                              "Returns a key's logarithmic count of uses, under an LFU policy."),
                   object_row("idletime", object<idletime>, "Returns the seconds since a key was last used."),
                   object_row("refcount", object<refcount>,
                              "Returns 1 for a key that exists: values are never shared."),
                   help_row(),
               }},
      });
}

}  // namespace aerie
