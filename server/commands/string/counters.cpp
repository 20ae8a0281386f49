#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "server/commands/common/expiry_options.h"
#include "server/commands/common/handler.h"
#include "server/commands/string/family.h"
#include "store/types/string/events.h"
#include "store/types/string/string.h"

namespace aerie {
namespace {

using store::String;

std::int64_t integer_in(const KeyReader& counter) {
  if (!counter) return 0;
  const auto number = counter.as<String>().integer();
  if (!number) fail(errors::not_integer);
  return *number;
}

std::optional<long double> float_in(const KeyReader& counter) {
  store::TextBuffer buffer;
  return counter ? parse_long_double(counter.as<String>().text(buffer)) : 0;
}

[[gnu::flatten]] void add(Call& call, std::string_view name, std::int64_t increment) {
  auto counter = call.write<String>(name);
  const std::optional<std::int64_t> old = counter ? counter->integer() : 0;
  if (!old || call.has_failed()) return call.fail_on_return(errors::not_integer);
  std::int64_t sum = 0;
  if (__builtin_add_overflow(*old, increment, &sum)) return call.fail_on_return(errors::overflow);
  counter.create().assign(sum);
  counter.changed(events::incrby);
  call.reply.integer(sum);
}

void incr(Call& call) { add(call, call.args.next(), 1); }
void decr(Call& call) { add(call, call.args.next(), -1); }

void incrby(Call& call) {
  const std::string_view name = call.args.next();
  add(call, name, call.args.next_integer());
}

void decrby(Call& call) {
  const std::string_view name = call.args.next();
  const std::int64_t decrement = call.args.next_integer();
  if (decrement == std::numeric_limits<std::int64_t>::min())
    return call.fail_on_return("ERR decrement would overflow");
  add(call, name, -decrement);
}

void incrbyfloat(Call& call) {
  auto counter = call.write<String>(call.args.next());
  const std::optional<long double> old = float_in(counter);
  const std::optional<long double> increment = parse_long_double(call.args.next());
  if (!old || !increment || call.has_failed()) return call.fail_on_return(errors::not_float);
  const long double sum = *old + *increment;
  if (!std::isfinite(sum)) return call.fail_on_return(errors::not_finite);
  const std::string text = format_long_double(sum);
  counter.create().assign(text);
  counter.changed(events::incrbyfloat);
  // Another machine might round differently.
  call.propagate({"SET", counter.key(), text, "KEEPTTL"});
  call.reply.bulk(text);
}

// INCREX's two kinds of number. `Sum` holds any sum or difference of two.
struct Integers {
  using Number = std::int64_t;
  using Sum = __int128_t;
  static constexpr Event event = events::incrby;
  static constexpr std::string_view too_far = "ERR applied increment would overflow";

  static Number parse(std::string_view word, std::string_view role) {
    const auto number = parse_integer(word);
    if (!number) fail("ERR " + std::string(role) + " is not an integer or out of range");
    return *number;
  }
  static Number in(const KeyReader& counter) { return integer_in(counter); }
  static Number stored(Number number) { return number; }
  static void reply(ReplyWriter& reply, Number number) { reply.integer(number); }
};

struct Floats {
  using Number = long double;
  using Sum = long double;
  static constexpr Event event = events::incrbyfloat;
  static constexpr std::string_view too_far = "ERR applied increment would be Infinity";

  static Number parse(std::string_view word, std::string_view role) {
    const auto number = parse_long_double(word);
    if (!number) fail("ERR " + std::string(role) + " is not a valid float");
    return *number;
  }
  static Number in(const KeyReader& counter) {
    const std::optional<Number> number = float_in(counter);
    if (!number) fail(errors::not_float);
    if (std::isinf(*number)) fail("ERR value cannot be Infinity");
    return *number;
  }
  static std::string stored(Number number) { return format_long_double(number); }
  static void reply(ReplyWriter& reply, Number number) {
    if (reply.resp3()) {
      reply.raw(',' + stored(number) + "\r\n");
    } else {
      reply.bulk(stored(number));
    }
  }
};

// None of them may come twice.
struct IncrexOptions {
  explicit IncrexOptions(ArgumentReader& args) {
    while (!args.done()) {
      const bool has_increment = integer_increment || float_increment;
      if (!has_increment && args.accept("byint", 1)) {
        integer_increment = Integers::parse(args.next(), "Increment");
      } else if (!has_increment && args.accept("byfloat", 1)) {
        float_increment = Floats::parse(args.next(), "Increment");
        if (std::isinf(*float_increment)) fail("ERR BYFLOAT increment cannot be Infinity");
      } else if (!lower && args.accept("lbound", 1)) {
        lower = args.next();
      } else if (!upper && args.accept("ubound", 1)) {
        upper = args.next();
      } else if (!saturates && args.accept("saturate")) {
        saturates = true;
      } else if (!keeps_expiry && args.accept("enx")) {
        keeps_expiry = true;
      } else if (expiry.is_given() || !expiry.accept(args, "persist")) {
        fail(errors::syntax);
      }
      if (keeps_expiry && expiry.has_keyword) fail(errors::syntax);
    }
  }

  std::optional<std::int64_t> integer_increment;
  std::optional<long double> float_increment;
  std::optional<std::string_view> lower;
  std::optional<std::string_view> upper;
  bool saturates = false;
  ExpiryOption expiry;
  bool keeps_expiry = false;
};

template <class Kind>
void store_counter(Call& call, Write<String>& counter, typename Kind::Number number, Expiry time,
                   bool persists) {
  if (time && call.has_passed(*time)) return drop_expired_write(call, counter);
  const bool had_expiry = counter && counter.expiry();
  const auto stored = Kind::stored(number);
  counter.create().assign(stored);
  if (time || persists) counter.set_expiry(time);
  counter.changed(Kind::event);
  if (time) {
    counter.changed(events::expire, 0);
    call.propagate({"SET", counter.key(), stored, "PXAT", *time});
  } else if (persists) {
    if (had_expiry) counter.changed(events::persist, 0);
    call.propagate({"SET", counter.key(), stored});
  } else {
    call.propagate({"SET", counter.key(), stored, "KEEPTTL"});
  }
}

template <class Kind>
void add_within_bounds(Call& call, std::string_view name, typename Kind::Number increment,
                       const IncrexOptions& options) {
  using Number = typename Kind::Number;
  using Sum = typename Kind::Sum;
  using Limits = std::numeric_limits<Number>;
  const Number lower = options.lower ? Kind::parse(*options.lower, "LBOUND") : Limits::lowest();
  const Number upper = options.upper ? Kind::parse(*options.upper, "UBOUND") : Limits::max();
  if (lower > upper) fail("ERR LBOUND can't be greater than UBOUND");
  if (options.keeps_expiry && !options.expiry.format) fail("ERR ENX flag requires an expiration");
  Expiry time = options.expiry.time(call);

  auto counter = call.write<String>(name);
  const Number old = Kind::in(counter);
  const Sum sum = Sum{old} + increment;
  const Sum bounded = std::clamp<Sum>(sum, lower, upper);
  const bool applies = bounded == sum || options.saturates;
  const auto result = applies ? static_cast<Number>(bounded) : old;
  const Sum applied = Sum{result} - old;
  if (applied < Limits::lowest() || applied > Limits::max()) fail(Kind::too_far);

  if (options.keeps_expiry && counter && counter.expiry()) time.reset();
  if (applies) store_counter<Kind>(call, counter, result, time, options.expiry.has_keyword);
  call.reply.array(2);
  Kind::reply(call.reply, result);
  Kind::reply(call.reply, static_cast<Number>(applied));
}

void increx(Call& call) {
  const std::string_view name = call.args.next();
  const IncrexOptions options(call.args);
  if (options.float_increment) {
    add_within_bounds<Floats>(call, name, *options.float_increment, options);
  } else {
    add_within_bounds<Integers>(call, name, options.integer_increment.value_or(1), options);
  }
}

}  // namespace

void add_counter_commands(CommandTable& table) {
  constexpr CommandFlag flags = CommandFlag::write | CommandFlag::denyoom | CommandFlag::fast;
  constexpr KeySpec key = first_key(KeyUse::rw_access_update);
  table.add(Group::string, AclCategory::string,
            {
                {.name = "incr",
                 .run = incr,
                 .arity = 2,
                 .flags = flags,
                 .keys = {key},
                 .syntax = "key",
                 .summary = "Adds one to an integer. A missing key counts as zero."},
                {.name = "decr",
                 .run = decr,
                 .arity = 2,
                 .flags = flags,
                 .keys = {key},
                 .syntax = "key",
                 .summary = "Subtracts one from an integer."},
                {.name = "incrby",
                 .run = incrby,
                 .arity = 3,
                 .flags = flags,
                 .keys = {key},
                 .syntax = "key increment",
                 .summary = "Adds to an integer."},
                {.name = "decrby",
                 .run = decrby,
                 .arity = 3,
                 .flags = flags,
                 .keys = {key},
                 .syntax = "key decrement",
                 .summary = "Subtracts from an integer."},
                {.name = "incrbyfloat",
                 .run = incrbyfloat,
                 .arity = 3,
                 .flags = flags,
                 .keys = {key},
                 .syntax = "key increment",
                 .summary = "Adds to a floating-point number."},
                {.name = "increx",
                 .run = increx,
                 .arity = -2,
                 .flags = flags,
                 .keys = {key},
                 .syntax = "key [BYFLOAT float | BYINT integer] [SATURATE] [LBOUND lowerbound] [UBOUND "
                           "upperbound] [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT "
                           "unix-time-milliseconds | PERSIST] [ENX]",
                 .summary = "Adds to a number within bounds, and changes when it expires."},
            });
}

}  // namespace aerie
