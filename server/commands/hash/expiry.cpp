#include <algorithm>
#include <chrono>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "server/commands/common/expiry_options.h"
#include "server/commands/common/handler.h"
#include "server/commands/hash/common.h"
#include "server/commands/hash/family.h"
#include "store/types/hash/events.h"

namespace aerie {
namespace {

using store::Field;
using store::Hash;

// What a command answers for each field.
enum class Outcome : std::int8_t { no_field = -2, no_expiry = -1, refused = 0, done = 1, removed = 2 };

void reply_with(Call& call, Outcome outcome) { call.reply.integer(static_cast<std::int64_t>(outcome)); }

// Reading the arguments.

[[noreturn]] void fail_unknown(std::string_view word) {
  fail("ERR unknown argument: " + std::string(excerpt(word)));
}

Time to_field_time(const Call& call, std::string_view word, TimeFormat format) {
  constexpr Time latest{Time::duration((std::int64_t{1} << 46) - 1)};
  const std::int64_t amount = call.args.as_integer(word);
  if (amount < 0) call.args.reject("ERR invalid expire time, must be >= 0");
  const Expiry time = to_time(amount, format, call.now());
  if (!time || *time > latest) reject_expiry_time(call);
  return time.value_or(Time());
}

// FIELDS numfields field [field ...], to the end of the request.
Arguments read_final_fields(ArgumentReader& args) {
  if (!args.accept("fields")) fail("ERR Mandatory argument FIELDS is missing or not at the right position");
  const std::int64_t count = args.next_integer(1, std::numeric_limits<std::int64_t>::max(),
                                               "ERR Number of fields must be a positive integer");
  if (static_cast<std::size_t>(count) != args.remaining())
    fail("ERR The `numfields` parameter must match the number of arguments");
  return args.rest();
}

// The same where options may come before and after it.
struct FieldsClause {
  bool accept(ArgumentReader& args) const {
    if (!args.accept("fields")) return false;
    if (!words.empty()) fail("ERR FIELDS keyword specified multiple times");
    return true;
  }
  void read(ArgumentReader& args, std::size_t words_per_field, std::string_view bad_count) {
    const auto count =
        static_cast<std::size_t>(args.next_integer(1, std::numeric_limits<int>::max(), bad_count));
    if (count * words_per_field > args.remaining()) fail("ERR wrong number of arguments");
    words = args.take(count * words_per_field);
  }
  void require() const {
    if (words.empty()) fail("ERR missing FIELDS argument");
  }

  Arguments words;
};

enum class Condition : std::uint8_t { always, nx, xx, gt, lt };

bool allows(Condition condition, Expiry old, Time time) {
  switch (condition) {
    case Condition::nx: return !old;
    case Condition::xx: return old.has_value();
    case Condition::gt: return old && time > *old;
    case Condition::lt: return !old || time < *old;
    case Condition::always: break;
  }
  return true;
}

struct ExpireOptions {
  explicit ExpireOptions(ArgumentReader& args) {
    bool is_ambiguous = false;
    while (!args.done()) {
      if (fields.accept(args)) {
        if (args.remaining() < 2) fail("ERR FIELDS requires at least numfields and one field argument");
        fields.read(args, 1, "ERR Parameter `numFields` should be greater than 0");
        continue;
      }
      const Condition given = read_condition(args);
      is_ambiguous |= condition != Condition::always && condition != given;
      condition = given;
    }
    fields.require();
    if (is_ambiguous) fail("ERR Multiple condition flags specified");
  }

  static Condition read_condition(ArgumentReader& args) {
    if (args.accept("nx")) return Condition::nx;
    if (args.accept("xx")) return Condition::xx;
    if (args.accept("gt")) return Condition::gt;
    if (args.accept("lt")) return Condition::lt;
    fail_unknown(args.peek());
  }

  FieldsClause fields;
  Condition condition = Condition::always;
};

// Those of HGETEX and HSETEX.
struct AccessOptions {
  enum class Access : std::uint8_t { get, set };

  AccessOptions(Call& call, Access access) {
    ArgumentReader& args = call.args;
    const bool sets = access == Access::set;
    while (!args.done()) {
      if (fields.accept(args)) {
        if (args.done()) call.fail_arity();
        fields.read(args, sets ? 2 : 1, "ERR invalid number of fields");
      } else if (!accept_expiry(call, sets ? "keepttl" : "persist") &&
                 !(sets && (accept_presence(args) || accept_key_presence(args)))) {
        fail_unknown(args.peek());
      }
    }
    fields.require();
  }

  bool accept_expiry(Call& call, std::string_view keyword) {
    const std::string_view word = call.args.peek();
    const auto format = accept_time_format(call.args);
    const bool lacks_amount = !format && (is_keyword(word, "ex") || is_keyword(word, "px") ||
                                          is_keyword(word, "exat") || is_keyword(word, "pxat"));
    if (!format && !lacks_amount && !call.args.accept(keyword)) return false;
    if (time || has_keyword)
      fail("ERR Only one of EX, PX, EXAT, PXAT or " + uppercase(keyword) + " arguments can be specified");
    if (lacks_amount) fail("ERR missing expire time");
    if (format) time = to_field_time(call, call.args.next(), *format);
    has_keyword = !format;
    return true;
  }

  bool accept_presence(ArgumentReader& args) {
    const bool is_fxx = args.accept("fxx");
    if (!is_fxx && !args.accept("fnx")) return false;
    if (must_exist) fail("ERR Only one of FXX or FNX arguments can be specified");
    must_exist = is_fxx;
    return true;
  }

  bool accept_key_presence(ArgumentReader& args) {
    const bool is_xx = args.accept("xx");
    if (!is_xx && !args.accept("nx")) return false;
    if (key_must_exist) fail(errors::syntax);
    key_must_exist = is_xx;
    return true;
  }

  FieldsClause fields;
  Expiry time;
  bool has_keyword = false;  // PERSIST or KEEPTTL.
  std::optional<bool> must_exist;
  std::optional<bool> key_must_exist;
};

// Changing expiry times.

// Gives one expiry time, or none, to fields of a hash. A time that has passed removes them.
class ExpiryChange {
 public:
  ExpiryChange(Call& call, Write<Hash>& hash, Expiry time)
      : call_(call), hash_(hash), time_(time), removes_(time && call.has_passed(*time)), changed_(call) {}

  Outcome apply(std::string_view name, Expiry old) {
    if (!time_ && !old) return Outcome::no_expiry;
    if (removes_) {
      hash_->erase(name);
    } else {
      hash_->set_expiry(name, time_);
    }
    if (removes_) call_.dataset().count_expired_field();
    changed_.add(name);
    return removes_ ? Outcome::removed : Outcome::done;
  }

  void finish() {
    if (!changed_.announce(hash_, removes_ ? events::hdel : (time_ ? events::hexpire : events::hpersist)))
      return;
    if (removes_) {
      call_.propagate({"HDEL", hash_.key()}, changed_.names());
    } else if (time_) {
      call_.propagate({"HPEXPIREAT", hash_.key(), *time_, "FIELDS", changed_.count()}, changed_.names());
    } else {
      call_.propagate({"HPERSIST", hash_.key(), "FIELDS", changed_.count()}, changed_.names());
    }
  }

 private:
  Call& call_;
  Write<Hash>& hash_;
  Expiry time_;
  bool removes_;
  ChangedFields changed_;
};

// Replies for each name with visit(name, field), where the field may be missing.
template <class Visit>
void for_each_named(Call& call, Write<Hash>& hash, Arguments names, Visit visit) {
  if (hash && hash.has_expired_fields()) remove_expired_fields(call, hash, names, 1);
  call.reply.array(names.size());
  Digits digits;
  for (const std::string_view name : names) visit(name, hash ? hash->find(name, digits) : std::nullopt);
}

template <TimeFormat Format>
void hexpire(Call& call) {
  auto hash = call.write<Hash>(call.args.next());
  const Time time = to_field_time(call, call.args.next(), Format);
  const ExpireOptions options(call.args);
  ExpiryChange change(call, hash, time);
  for_each_named(
      call, hash, options.fields.words, [&](std::string_view name, const std::optional<Field>& field) {
        if (!field) return reply_with(call, Outcome::no_field);
        reply_with(call, allows(options.condition, field->expiry, time) ? change.apply(name, field->expiry)
                                                                        : Outcome::refused);
      });
  change.finish();
}

void hpersist(Call& call) {
  auto hash = call.write<Hash>(call.args.next());
  ExpiryChange change(call, hash, std::nullopt);
  for_each_named(call, hash, read_final_fields(call.args),
                 [&](std::string_view name, const std::optional<Field>& field) {
                   reply_with(call, field ? change.apply(name, field->expiry) : Outcome::no_field);
                 });
  change.finish();
}

void hgetex(Call& call) {
  auto hash = call.write<Hash>(call.args.next());
  const AccessOptions options(call, AccessOptions::Access::get);
  ExpiryChange change(call, hash, options.time);
  for_each_named(call, hash, options.fields.words,
                 [&](std::string_view name, const std::optional<Field>& field) {
                   if (!field) return call.reply.null();
                   call.reply.bulk(field->value);
                   if (options.time || options.has_keyword) change.apply(name, field->expiry);
                 });
  change.finish();
}

void hgetdel(Call& call) {
  auto hash = call.write<Hash>(call.args.next());
  ChangedFields removed(call);
  for_each_named(call, hash, read_final_fields(call.args),
                 [&](std::string_view name, const std::optional<Field>& field) {
                   if (!field) return call.reply.null();
                   call.reply.bulk(field->value);
                   hash->erase(name);
                   removed.add(name);
                 });
  if (removed.announce(hash, events::hdel)) call.propagate({"HDEL", hash.key()}, removed.names());
}

bool all_have_presence(Write<Hash>& hash, Arguments pairs, bool must_exist) {
  for (std::size_t index = 0; index < pairs.size(); index += 2) {
    if ((hash && hash->contains(pairs[index])) != must_exist) return false;
  }
  return true;
}

void set_keeping_expiry(Call& call, Write<Hash>& hash, Arguments pairs) {
  for (std::size_t index = 0; index < pairs.size(); index += 2) {
    hash->set({pairs[index], pairs[index + 1]}, store::OldExpiry::keep);
    Digits digits;
    if (const auto field = call.is_propagating() ? hash->find(pairs[index], digits) : std::nullopt)
      propagate_field(call, hash.key(), *field);
  }
}

void hsetex(Call& call) {
  const std::string_view key = call.args.next();
  const AccessOptions options(call, AccessOptions::Access::set);
  const Arguments pairs = options.fields.words;
  auto hash = write_fields(call, key, pairs, 2);
  if (options.key_must_exist && *options.key_must_exist != static_cast<bool>(hash))
    return call.reply.integer(0);
  if (options.must_exist && !all_have_presence(hash, pairs, *options.must_exist))
    return call.reply.integer(0);

  hash.create().expect(pairs.size() / 2);
  if (options.has_keyword) {
    set_keeping_expiry(call, hash, pairs);
  } else {
    hash->set_all(pairs, options.time);
    call.propagate({"HSET", key}, pairs);
  }
  ChangedFields(call, pairs).announce(hash, events::hset);
  if (options.time) {
    ExpiryChange change(call, hash, options.time);
    for (std::size_t index = 0; index < pairs.size(); index += 2) change.apply(pairs[index], options.time);
    change.finish();
    // For the `save` rules, each field has changed once.
    call.changed(-std::ssize(pairs) / 2);
  }
  call.reply.integer(1);
}

template <TimeFormat Format>
void httl(Call& call) {
  const auto hash = call.read<Hash>(call.args.next());
  const Arguments names = read_final_fields(call.args);
  call.reply.array(names.size());
  for (const std::string_view name : names) {
    Digits digits;
    const std::optional<Field> field = hash ? hash->find(name, digits) : std::nullopt;
    if (!field || !field->expiry) {
      reply_with(call, field ? Outcome::no_expiry : Outcome::no_field);
      continue;
    }
    const Time::duration span = std::max(*field->expiry - (is_relative(Format) ? call.now() : Time()), {});
    call.reply.integer(is_in_seconds(Format) ? std::chrono::ceil<std::chrono::seconds>(span).count()
                                             : span.count());
  }
}

CommandRow expire_row(std::string_view name, Handler run, std::string_view syntax, std::string_view summary) {
  return {.name = name,
          .run = std::move(run),
          .arity = -6,
          .flags = CommandFlag::write | CommandFlag::fast,
          .keys = {first_key(KeyUse::rw_update)},
          .syntax = syntax,
          .summary = summary,
          .prefetch = prefetch_packed};
}

template <TimeFormat Format>
CommandRow ttl_row(std::string_view name, std::string_view summary) {
  return {.name = name,
          .run = httl<Format>,
          .arity = -5,
          .flags = CommandFlag::readonly | CommandFlag::fast,
          .keys = {first_key(KeyUse::ro_access)},
          .syntax = "key FIELDS numfields field [field ...]",
          .summary = summary,
          .tips = is_relative(Format) ? "nondeterministic_output" : "",
          .prefetch = prefetch_packed};
}

}  // namespace

void add_hash_expiry_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum TimeFormat;
  table.add(
      Group::hash, AclCategory::hash,
      {
          expire_row("hexpire", hexpire<ex>,
                     "key seconds [NX | XX | GT | LT] FIELDS numfields field [field ...]",
                     "Sets fields to expire after some seconds."),
          expire_row("hpexpire", hexpire<px>,
                     "key milliseconds [NX | XX | GT | LT] FIELDS numfields field [field ...]",
                     "Sets fields to expire after some milliseconds."),
          expire_row("hexpireat", hexpire<exat>,
                     "key unix-time-seconds [NX | XX | GT | LT] FIELDS numfields field [field ...]",
                     "Sets fields to expire at a Unix time in seconds."),
          expire_row("hpexpireat", hexpire<pxat>,
                     "key unix-time-milliseconds [NX | XX | GT | LT] FIELDS numfields field [field ...]",
                     "Sets fields to expire at a Unix time in milliseconds."),
          ttl_row<ex>("httl", "Returns the seconds that fields have left."),
          ttl_row<px>("hpttl", "Returns the milliseconds that fields have left."),
          ttl_row<exat>("hexpiretime", "Returns the Unix times, in seconds, at which fields expire."),
          ttl_row<pxat>("hpexpiretime", "Returns the Unix times, in milliseconds, at which fields expire."),
          {.name = "hpersist",
           .run = hpersist,
           .arity = -5,
           .flags = write | fast,
           .keys = {first_key(KeyUse::rw_update)},
           .syntax = "key FIELDS numfields field [field ...]",
           .summary = "Removes the expiry times of fields.",
           .prefetch = prefetch_packed},
          {.name = "hgetdel",
           .run = hgetdel,
           .arity = -5,
           .flags = write | fast,
           .keys = {first_key(KeyUse::rw_access_remove)},
           .syntax = "key FIELDS numfields field [field ...]",
           .summary = "Returns the values of fields, and removes them.",
           .prefetch = prefetch_packed},
          {.name = "hgetex",
           .run = hgetex,
           .arity = -5,
           .flags = write | fast,
           .keys = {first_key(KeyUse::rw_access_update)},
           .syntax = "key [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT "
                     "unix-time-milliseconds | PERSIST] FIELDS numfields field [field ...]",
           .summary = "Returns the values of fields, and changes when they expire.",
           .prefetch = prefetch_packed},
          {.name = "hsetex",
           .run = hsetex,
           .arity = -6,
           .flags = write | denyoom | fast,
           .keys = {first_key(KeyUse::rw_update)},
           .syntax =
               "key [NX | XX] [FNX | FXX] [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT "
               "unix-time-milliseconds | KEEPTTL] FIELDS numfields field value [field value ...]",
           .summary = "Sets fields, and when they expire.",
           .prefetch = prefetch_packed},
      });
}

}  // namespace aerie
