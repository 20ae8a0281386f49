#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "server/commands/common/expiry_options.h"
#include "server/commands/common/handler.h"
#include "server/commands/keys/payloads.h"
#include "store/rdb/payload.h"

namespace aerie {
namespace {

namespace rdb = store::rdb;

void dump(Call& call) {
  const KeyReader key = call.read(call.args.next());
  if (!key) return call.reply.null();
  call.reply.bulk(rdb::dump_value(key.value(), call.settings().rdbcompression).view());
}

struct RestoreOptions {
  bool replaces = false;
  bool is_absolute = false;
  std::optional<std::int64_t> idle_seconds;
  std::optional<std::int64_t> frequency;
};

RestoreOptions parse_restore_options(ArgumentReader& args) {
  RestoreOptions options;
  while (!args.done()) {
    if (args.accept("REPLACE")) {
      options.replaces = true;
    } else if (args.accept("ABSTTL")) {
      options.is_absolute = true;
    } else if (!options.frequency && args.accept("IDLETIME")) {
      options.idle_seconds = args.next_integer();
      if (options.idle_seconds < 0) fail("ERR Invalid IDLETIME value, must be >= 0");
    } else if (!options.idle_seconds && args.accept("FREQ")) {
      options.frequency = args.next_integer();
      if (!std::in_range<std::uint8_t>(*options.frequency))
        fail("ERR Invalid FREQ value, must be >= 0 and <= 255");
    } else {
      fail(errors::syntax);
    }
  }
  return options;
}

Expiry parse_expiry(const Call& call, std::string_view word, bool is_absolute) {
  const std::chrono::milliseconds ttl(to_integer(word));
  if (ttl.count() < 0) fail("ERR Invalid TTL value, must be >= 0");
  if (ttl.count() == 0) return std::nullopt;
  const Time from = is_absolute ? Time() : call.now();
  if (ttl > Time::max() - from) fail("ERR invalid expire time in 'restore' command");
  return from + ttl;
}

store::OwnedValue parse_payload(const Call& call, std::string_view payload) {
  if (!rdb::is_sealed(payload)) fail(unsealed_payload_error);
  try {
    return rdb::restore_value(payload, call.dataset().limits);
  } catch (const rdb::FormatError&) {
    fail("ERR Bad data format");
  }
}

void set_access(store::Entry& entry, const store::AccessClock& clock, const RestoreOptions& options) {
  std::uint32_t access = clock.for_new_entry();
  if (clock.measure() == store::AccessClock::Measure::frequency) {
    if (options.frequency) access = clock.with_frequency(static_cast<std::uint8_t>(*options.frequency));
  } else if (options.idle_seconds) {
    const auto seconds = std::min<std::int64_t>(*options.idle_seconds, store::Entry::access_mask);
    access = clock.with_idle_time(std::chrono::seconds(seconds));
  }
  entry.set_access(access);
}

// With an absolute time, and a payload that the oldest possible replica can read.
void propagate_restore(Call& call, const KeyWriter& key, std::string_view payload, Arguments options) {
  rdb::Buffer older;
  if (!rdb::is_oldest_for(payload, key.value())) {
    older = rdb::dump_value(key.value(), call.settings().rdbcompression);
    payload = older.view();
  }
  if (const Expiry expiry = key.expiry()) {
    std::vector<std::string_view> tail(options.begin(), options.end());
    if (std::ranges::none_of(tail, [](std::string_view word) { return is_keyword(word, "ABSTTL"); }))
      tail.emplace_back("ABSTTL");
    call.propagate({"RESTORE", key.key(), *expiry, payload}, tail);
  } else {
    call.propagate({"RESTORE", key.key(), "0", payload}, options);
  }
}

void restore(Call& call) {
  const std::string_view name = call.args.next();
  const std::string_view ttl = call.args.next();
  const std::string_view payload = call.args.next();
  const Arguments option_words = call.args.all().subspan(call.args.position());
  const RestoreOptions options = parse_restore_options(call.args);
  if (!options.replaces && call.read(name, Use::peek))
    return call.fail_on_return("BUSYKEY Target key name already exists.");
  const Expiry expiry = parse_expiry(call, ttl, options.is_absolute);
  store::OwnedValue value = parse_payload(call, payload);

  KeyWriter key = call.write(name);
  if (!expiry || !call.has_passed(*expiry)) {
    key.put(std::move(value), expiry);
    key.changed(events::restore);
    set_access(key.entry(), call.dataset().access_clock(), options);
    if (call.is_propagating()) propagate_restore(call, key, payload, option_words);
  } else {
    drop_expired_write(call, key);
  }
  call.reply.ok();
}

CommandRow restore_row(std::string_view name, CommandFlag more_flags, std::string_view summary) {
  return {.name = name,
          .run = restore,
          .arity = -4,
          .flags = CommandFlag::write | CommandFlag::denyoom | more_flags,
          .keys = {first_key(KeyUse::ow_update)},
          .syntax = "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
          .summary = summary,
          .acl = AclCategory::dangerous};
}

}  // namespace

void add_dump_commands(CommandTable& table) {
  using enum CommandFlag;
  table.add(Group::generic, AclCategory::keyspace,
            {
                {.name = "dump",
                 .run = dump,
                 .arity = 2,
                 .flags = readonly,
                 .keys = {first_key(KeyUse::ro_access)},
                 .syntax = "key",
                 .summary = "Returns a key's value in the form that RESTORE takes.",
                 .tips = "nondeterministic_output"},
                restore_row("restore", none, "Creates a key from a DUMP payload."),
                restore_row("restore-asking", asking,
                            "For MIGRATE in a cluster: RESTORE, into a slot that is being imported."),
            });
}

}  // namespace aerie
