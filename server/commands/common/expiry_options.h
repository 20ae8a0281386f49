#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "server/engine/call.h"

// How commands are told when something expires.
namespace aerie {

// Under the names of SET's options: seconds or milliseconds, from now or from 1970.
enum class TimeFormat : std::uint8_t { ex, px, exat, pxat };

constexpr bool is_relative(TimeFormat format) { return format == TimeFormat::ex || format == TimeFormat::px; }
constexpr bool is_in_seconds(TimeFormat format) {
  return format == TimeFormat::ex || format == TimeFormat::exat;
}

// None if it overflows.
inline Expiry to_time(std::int64_t amount, TimeFormat format, Time now) {
  if (is_in_seconds(format) && __builtin_mul_overflow(amount, 1000, &amount)) return std::nullopt;
  if (is_relative(format) && __builtin_add_overflow(amount, now.time_since_epoch().count(), &amount)) {
    return std::nullopt;
  }
  return Time(Time::duration(amount));
}

// See ArgumentReader::reject().
void reject_expiry_time(const Call& call);

// As SET reads it: the amount must be above zero.
inline Time to_positive_time(const Call& call, std::string_view word, TimeFormat format) {
  const std::int64_t amount = call.args.as_integer(word);
  const Expiry time = to_time(amount, format, call.now());
  if (amount <= 0 || !time) reject_expiry_time(call);
  return time.value_or(Time());
}

// Passes over EX, PX, EXAT or PXAT if another word follows it, and leaves that word.
inline std::optional<TimeFormat> accept_time_format(ArgumentReader& args) {
  if (args.accept("ex", 1)) return TimeFormat::ex;
  if (args.accept("px", 1)) return TimeFormat::px;
  if (args.accept("exat", 1)) return TimeFormat::exat;
  if (args.accept("pxat", 1)) return TimeFormat::pxat;
  return std::nullopt;
}

// [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | KEEPTTL or PERSIST]
struct ExpiryOption {
  // Passes over one of these, where `keyword` is the last. The same one may come again; two different ones
  // are a syntax error.
  bool accept(ArgumentReader& args, std::string_view keyword) {
    if (const auto given = accept_time_format(args)) {
      if (has_keyword || format.value_or(*given) != *given) args.reject();
      format = given;
      amount = args.next();
      return true;
    }
    if (!args.accept(keyword)) return false;
    if (format) args.reject();
    has_keyword = true;
    return true;
  }
  bool is_given() const { return format || has_keyword; }
  // Apart from accept(), because other errors come before those of a bad amount.
  Expiry time(const Call& call) const {
    return format ? Expiry(to_positive_time(call, amount, *format)) : std::nullopt;
  }

  std::optional<TimeFormat> format;
  std::string_view amount;
  bool has_keyword = false;
};

// These announce and propagate what they do. The first is for a key that may be missing.
void delete_key(Call& call, KeyWriter& key);
// Instead of writing a value whose expiry time has passed.
void drop_expired_write(Call& call, KeyWriter& key);
void expire_key(Call& call, KeyWriter& key, Time time);

}  // namespace aerie
