#include <algorithm>
#include <cstdint>
#include <string>

#include "server/commands/common/expiry_options.h"
#include "server/commands/common/handler.h"

namespace aerie {

void reject_expiry_time(const Call& call) {
  call.args.reject("ERR invalid expire time in '" + call.command.full_name + "' command");
}

void delete_key(Call& call, KeyWriter& key) {
  if (!key) return;
  key.erase();
  key.changed(events::del);
  call.propagate({"DEL", key.key()});
}

void drop_expired_write(Call& call, KeyWriter& key) {
  call.dataset().count_expired_key();
  delete_key(call, key);
}

void expire_key(Call& call, KeyWriter& key, Time time) {
  if (call.has_passed(time)) return delete_key(call, key);
  key.set_expiry(time);
  key.changed(events::expire);
  call.propagate({"PEXPIREAT", key.key(), time});
}

namespace {

struct ExpiryCondition {
  explicit ExpiryCondition(ArgumentReader& args) {
    while (!args.done()) {
      if (args.accept("nx")) {
        if_none = true;
      } else if (args.accept("xx")) {
        if_some = true;
      } else if (args.accept("gt")) {
        if_later = true;
      } else if (args.accept("lt")) {
        if_sooner = true;
      } else {
        args.reject("ERR Unsupported option " + std::string(excerpt(args.next())));
      }
    }
    if (if_none && (if_some || if_later || if_sooner)) {
      args.reject("ERR NX and XX, GT or LT options at the same time are not compatible");
    }
    if (if_later && if_sooner) args.reject("ERR GT and LT options at the same time are not compatible");
  }

  // No expiry counts as the latest.
  bool allows(Expiry old, Time time) const {
    if (!old) return !if_some && !if_later;
    return !if_none && (!if_later || time > *old) && (!if_sooner || time < *old);
  }

  bool if_none = false;
  bool if_some = false;
  bool if_later = false;
  bool if_sooner = false;
};

template <TimeFormat format>
void expire(Call& call) {
  const std::string_view name = call.args.next();
  const std::string_view amount = call.args.next();
  const ExpiryCondition condition(call.args);
  const Expiry time = to_time(call.args.as_integer(amount), format, call.now());
  if (!time) return reject_expiry_time(call);

  auto key = call.write(name);
  const bool applies = key && condition.allows(key.expiry(), *time);
  if (applies) expire_key(call, key, *time);
  call.reply.integer(applies);
}

template <TimeFormat format>
void ttl(Call& call) {
  const auto key = call.read(call.args.next(), Use::inspect);
  if (!key) return call.reply.integer(-2);
  const Expiry expiry = key.expiry();
  if (!expiry) return call.reply.integer(-1);
  const Time origin = is_relative(format) ? call.now() : Time();
  const std::int64_t milliseconds = (std::max(*expiry, origin) - origin).count();
  call.reply.integer(is_in_seconds(format) ? milliseconds / 1000 + (milliseconds % 1000 >= 500)
                                           : milliseconds);
}

void persist(Call& call) {
  auto key = call.write(call.args.next());
  const bool applies = key && key.expiry();
  if (applies) {
    key.set_expiry(std::nullopt);
    key.changed(events::persist);
  }
  call.reply.integer(applies);
}

}  // namespace

void add_expiry_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  using enum TimeFormat;
  table.add(Group::generic, AclCategory::keyspace,
            {
                {.name = "expire",
                 .run = expire<ex>,
                 .arity = -3,
                 .flags = write | fast,
                 .keys = {first_key(rw_update)},
                 .syntax = "key seconds [NX | XX | GT | LT]",
                 .summary = "Sets a key to expire after some seconds."},
                {.name = "pexpire",
                 .run = expire<px>,
                 .arity = -3,
                 .flags = write | fast,
                 .keys = {first_key(rw_update)},
                 .syntax = "key milliseconds [NX | XX | GT | LT]",
                 .summary = "Sets a key to expire after some milliseconds."},
                {.name = "expireat",
                 .run = expire<exat>,
                 .arity = -3,
                 .flags = write | fast,
                 .keys = {first_key(rw_update)},
                 .syntax = "key unix-time-seconds [NX | XX | GT | LT]",
                 .summary = "Sets a key to expire at a Unix time in seconds."},
                {.name = "pexpireat",
                 .run = expire<pxat>,
                 .arity = -3,
                 .flags = write | fast,
                 .keys = {first_key(rw_update)},
                 .syntax = "key unix-time-milliseconds [NX | XX | GT | LT]",
                 .summary = "Sets a key to expire at a Unix time in milliseconds."},
                {.name = "ttl",
                 .run = ttl<ex>,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key",
                 .summary = "Returns the seconds that a key has left.",
                 .tips = "nondeterministic_output"},
                {.name = "pttl",
                 .run = ttl<px>,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key",
                 .summary = "Returns the milliseconds that a key has left.",
                 .tips = "nondeterministic_output"},
                {.name = "expiretime",
                 .run = ttl<exat>,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key",
                 .summary = "Returns the Unix time in seconds at which a key expires."},
                {.name = "pexpiretime",
                 .run = ttl<pxat>,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key",
                 .summary = "Returns the Unix time in milliseconds at which a key expires."},
                {.name = "persist",
                 .run = persist,
                 .arity = 2,
                 .flags = write | fast,
                 .keys = {first_key(rw_update)},
                 .syntax = "key",
                 .summary = "Stops a key from expiring."},
            });
}

}  // namespace aerie
