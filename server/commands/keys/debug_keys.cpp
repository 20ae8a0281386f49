// The subcommands of DEBUG that concern keys. They see a key that has expired, and leave it where it is.
#include <fmt/core.h>

#include <cstdint>
#include <string>

#include "server/commands/admin/debug.h"
#include "server/commands/common/handler.h"
#include "store/keyspace/digest.h"
#include "store/rdb/writer.h"

namespace aerie {
namespace {

const store::Entry* next_entry(Call& call) {
  return call.dataset().database(call.session.db).find(call.args.next());
}

std::size_t serialized_length(const store::Value& value, const Settings& settings) {
  using namespace store::rdb;
  Buffer bytes;
  write_value(bytes, value, {oldest_format(needs_of(value)), compression_if(settings.rdbcompression)});
  return bytes.size();
}

void object(Call& call) {
  const store::Entry* entry = next_entry(call);
  if (!entry) fail(errors::no_such_key);
  const store::ReadOnlyValue value(*entry);
  call.reply.simple(fmt::format(
      "Value at:{:#x} refcount:1 encoding:{} serializedlength:{} lru:{} lru_seconds_idle:{}",
      reinterpret_cast<std::uintptr_t>(entry), value.encoding(), serialized_length(value, call.settings()),
      entry->access(), call.dataset().access_clock().idle_time(*entry).count()));
}

void digest(Call& call) { call.reply.simple(call.dataset().digest().hex()); }

void digest_value(Call& call) {
  call.reply.array(call.args.remaining());
  while (!call.args.done()) {
    const store::Entry* entry = next_entry(call);
    call.reply.simple((entry ? digest_of(store::ReadOnlyValue(*entry)) : Digest()).hex());
  }
}

void populate(Call& call) {
  const std::int64_t count = to_count(call.args.next());
  const std::string_view prefix = call.args.done() ? "key" : call.args.next();
  const auto size = static_cast<std::size_t>(call.args.done() ? 0 : to_count(call.args.next()));
  if (size > call.settings().proto_max_bulk_len) fail(errors::string_too_long);
  for (std::int64_t index = 0; index < count; ++index) {
    const std::string name = fmt::format("{}:{}", prefix, index);
    KeyWriter key = call.write(name);
    if (key) continue;
    std::string value = fmt::format("value:{}", index);
    if (size > 0) value.resize(size);
    key.put_string(value);
    key.changed(events::unannounced);
    call.propagate({"SET", name, value});
  }
  call.reply.ok();
}

}  // namespace

void add_debug_actions_on_keys(DebugActions& actions) {
  actions.add({
      {.name = "object",
       .run = object,
       .minimum = 1,
       .syntax = "key",
       .summary = "Describes how a key is stored."},
      {.name = "digest", .run = digest, .summary = "Returns a fingerprint of all databases."},
      {.name = "digest-value",
       .run = digest_value,
       .maximum = DebugAction::any_number,
       .syntax = "[key [key ...]]",
       .summary = "Returns a fingerprint of each key's value and expiry time."},
      {.name = "populate",
       .run = populate,
       .minimum = 1,
       .maximum = 3,
       .syntax = "count [prefix [size]]",
       .summary = "Creates those of the strings prefix:0, prefix:1... that are missing."},
  });
}

}  // namespace aerie
