#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "server/commands/common/expiry_options.h"
#include "server/commands/common/handler.h"
#include "server/commands/string/family.h"
#include "server/commands/string/string_ranges.h"
#include "store/types/string/events.h"
#include "store/types/string/string.h"

namespace aerie {
namespace {

using store::String;

[[gnu::always_inline]] inline void reply_with_text(Call& call, const KeyReader& key) {
  if (key.value().can_be_lent()) [[unlikely]]
    return call.reply.bulk(key.value().bytes(), key.value().lend());
  store::TextBuffer buffer;
  call.reply.bulk(key.as<String>().text(buffer));
}

void reply_with_string(Call& call, const Read<String>& string) {
  if (string) {
    reply_with_text(call, string);
  } else {
    call.reply.null();
  }
}

[[gnu::flatten]] void get(Call& call) { reply_with_string(call, call.read<String>(call.args.next())); }

void mget(Call& call) {
  call.reply.array(call.args.remaining());
  for (const std::string_view name : call.args.rest()) {
    const auto key = call.read(name);
    if ((key && key.type() == String::type)) {
      reply_with_text(call, key);
    } else {
      call.reply.null();
    }
  }
}

void getdel(Call& call) {
  const std::string_view name = call.args.next();
  reply_with_string(call, call.read<String>(name));
  if (call.has_failed()) return;
  auto key = call.remove(name);
  delete_key(call, key);
}

void getex(Call& call) {
  const std::string_view name = call.args.next();
  ExpiryOption expiry;
  while (expiry.accept(call.args, "persist")) continue;
  call.args.expect_end();

  const auto string = call.read<String>(name);
  reply_with_string(call, string);
  if (!string || !expiry.is_given()) return;
  const Expiry time = expiry.time(call);
  auto key = call.write(name);
  if (time) {
    expire_key(call, key, *time);
  } else if (key.expiry()) {
    key.set_expiry(std::nullopt);
    key.changed(events::persist);
    call.propagate({"PERSIST", name});
  }
}

// IFEQ, IFNE, IFDEQ or IFDNE.
struct Comparison {
  static std::optional<Comparison> accept(ArgumentReader& args) {
    if (args.accept("ifeq", 1)) return Comparison{false, true, args.next()};
    if (args.accept("ifne", 1)) return Comparison{false, false, args.next()};
    if (args.accept("ifdeq", 1)) return Comparison{true, true, args.next()};
    if (args.accept("ifdne", 1)) return Comparison{true, false, args.next()};
    return std::nullopt;
  }

  bool holds_for(const KeyReader& key) const {
    if (!key) return !wants_equal;
    key.require(String::type);
    store::TextBuffer buffer;
    if (!by_digest) return (key.as<String>().text(buffer) == operand) == wants_equal;
    if (operand.size() != String::digest_size) fail("ERR must be exactly 16 hexadecimal characters");
    return is_keyword(operand, key.as<String>().digest()) == wants_equal;
  }

  bool by_digest;
  bool wants_equal;
  std::string_view operand;
};

// NX or XX.
struct Presence {
  bool accept(ArgumentReader& args) {
    const bool is_xx = args.accept("xx");
    if (!is_xx && !args.accept("nx")) return false;
    if (must_exist && *must_exist != is_xx) args.reject();
    must_exist = is_xx;
    return true;
  }
  bool holds_for(const KeyReader& key) const { return !must_exist || *must_exist == static_cast<bool>(key); }

  std::optional<bool> must_exist;
};

struct SetOptions {
  explicit SetOptions(ArgumentReader& args) {
    while (!args.done()) {
      if (expiry.accept(args, "keepttl") || presence.accept(args)) continue;
      if (args.accept("get")) {
        returns_old = true;
        continue;
      }
      const auto next = Comparison::accept(args);
      if (!next) {
        args.reject();
        return;
      }
      if (presence.must_exist) args.reject();
      if (comparison &&
          (comparison->by_digest != next->by_digest || comparison->wants_equal != next->wants_equal)) {
        args.reject();
      }
      comparison = next;
    }
  }

  bool needs_old() const { return returns_old || presence.must_exist || comparison || expiry.has_keyword; }
  bool allow(const KeyReader& key) const {
    return presence.holds_for(key) && (!comparison || comparison->holds_for(key));
  }

  ExpiryOption expiry;
  Presence presence;
  std::optional<Comparison> comparison;
  bool returns_old = false;
};

[[gnu::always_inline]] inline void put(Call& call, std::string_view name, std::string_view text,
                                       Expiry kept = std::nullopt) {
  auto key = call.write(name);
  key.put_string(text, kept);
  key.changed(events::set);
}

void put_until(Call& call, std::string_view name, std::string_view text, Time time) {
  auto key = call.write(name);
  if (call.has_passed(time)) return drop_expired_write(call, key);
  key.put_string(text, time);
  key.changed(events::set);
  key.changed(events::expire, 0);
  if (call.is_propagating()) call.propagate({"SET", name, text, "PXAT", time});
}

void propagate_set(Call& call, std::string_view name, std::string_view text, bool keeps_expiry) {
  if (keeps_expiry) {
    call.propagate({"SET", name, text, "KEEPTTL"});
  } else {
    call.propagate({"SET", name, text});
  }
}

[[gnu::noinline]] void set_with_options(Call& call, std::string_view name, std::string_view text) {
  const SetOptions options(call.args);
  const Expiry time = options.expiry.time(call);
  if (call.has_failed()) return;
  Expiry kept;
  if (options.needs_old()) {
    if (options.returns_old) reply_with_string(call, call.read<String>(name));
    const auto old = call.read(name, Use::peek);
    if (old && options.comparison) call.read(name, Use::probe);
    if (!options.allow(old)) {
      if (!options.returns_old) call.reply.null();
      return;
    }
    if (old && options.expiry.has_keyword) kept = old.expiry();
  }
  if (time) {
    put_until(call, name, text, *time);
  } else {
    put(call, name, text, kept);
    if (options.returns_old || options.comparison)
      propagate_set(call, name, text, options.expiry.has_keyword);
  }
  if (!options.returns_old) call.reply.ok();
}

[[gnu::flatten]] void set(Call& call) {
  const std::string_view name = call.args.next();
  const std::string_view text = call.args.next();
  if (!call.args.done()) return set_with_options(call, name, text);
  put(call, name, text);
  call.reply.ok();
}

template <TimeFormat format>
void setex(Call& call) {
  const std::string_view name = call.args.next();
  const Time time = to_positive_time(call, call.args.next(), format);
  if (call.has_failed()) return;
  put_until(call, name, call.args.next(), time);
  call.reply.ok();
}

void getset(Call& call) {
  const std::string_view name = call.args.next();
  const std::string_view text = call.args.next();
  reply_with_string(call, call.read<String>(name));
  if (call.has_failed()) return;
  put(call, name, text);
  propagate_set(call, name, text, false);
}

Arguments take_pairs(Call& call) {
  if (call.args.remaining() % 2 == 0) return call.args.rest();
  call.reject_arity();
  return {};
}

bool holds_for_all(Call& call, Presence presence, Arguments pairs) {
  for (std::size_t at = 0; presence.must_exist && at < pairs.size(); at += 2) {
    if (!presence.holds_for(call.read(pairs[at], Use::peek))) return false;
  }
  return true;
}

// This cannot fail halfway: the engine has made sure of room for the whole request.
void put_all(Call& call, Arguments pairs) {
  for (std::size_t at = 0; at < pairs.size(); at += 2) put(call, pairs[at], pairs[at + 1]);
}

void mset(Call& call) {
  put_all(call, take_pairs(call));
  call.reply.ok();
}

void msetnx(Call& call) {
  const Arguments pairs = take_pairs(call);
  const bool applies = holds_for_all(call, {.must_exist = false}, pairs);
  if (applies) put_all(call, pairs);
  call.reply.integer(applies);
}

Expiry expiry_of(const KeyReader& key) { return key ? key.expiry() : std::nullopt; }

void msetex(Call& call) {
  const auto count = static_cast<std::size_t>(
      call.args.next_integer(1, std::numeric_limits<int>::max(), "ERR invalid numkeys value"));
  if (2 * count > call.args.remaining()) fail("ERR wrong number of key-value pairs");
  const Arguments pairs = call.args.take(2 * count);
  ExpiryOption expiry;
  Presence presence;
  while (expiry.accept(call.args, "keepttl") || presence.accept(call.args)) continue;
  call.args.expect_end();
  const Expiry time = expiry.time(call);
  if (call.has_failed() || !holds_for_all(call, presence, pairs)) return call.reply.integer(0);

  for (std::size_t at = 0; at < pairs.size(); at += 2) {
    const std::string_view name = pairs[at];
    const std::string_view text = pairs[at + 1];
    const Expiry until = expiry.has_keyword ? expiry_of(call.read(name, Use::peek)) : time;
    auto key = call.write(name);
    key.put_string(text, until);
    if (time) key.changed(events::expire, 0);
    key.changed(events::set);
    if (time) {
      call.propagate({"SET", name, text, "PXAT", *time});
    } else {
      propagate_set(call, name, text, expiry.has_keyword);
    }
  }
  call.reply.integer(1);
}

bool may_delete(Call& call, const KeyReader& key) {
  if (!key) return false;
  if (key.type() != String::type) fail("ERR Key should be of string type if conditions are specified");
  const auto comparison = Comparison::accept(call.args);
  if (!comparison) fail("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE");
  return comparison->holds_for(key);
}

void delex(Call& call) {
  const std::string_view name = call.args.next();
  if (!call.args.done()) {
    if (call.args.remaining() != 2) return call.reject_arity();
    if (!may_delete(call, call.read(name))) return call.reply.integer(0);
  }
  auto key = call.remove(name);
  call.reply.integer(key ? 1 : 0);
  delete_key(call, key);
}

void delifeq(Call& call) {
  const std::string_view name = call.args.next();
  const Comparison comparison{.by_digest = false, .wants_equal = true, .operand = call.args.next()};
  if (!comparison.holds_for(call.read(name, Use::peek))) return call.reply.integer(0);
  auto key = call.remove(name);
  call.reply.integer(1);
  delete_key(call, key);
}

void digest(Call& call) {
  const auto string = call.read<String>(call.args.next());
  if (string) {
    call.reply.bulk(string->digest());
  } else {
    call.reply.null();
  }
}

void reply_with_size(Call& call, const KeyReader& string) {
  call.reply.integer(string ? static_cast<std::int64_t>(string.as<String>().size()) : 0);
}

void strlen(Call& call) { reply_with_size(call, call.read<String>(call.args.next())); }

void getrange(Call& call) {
  const std::string_view name = call.args.next();
  const std::int64_t first = call.args.next_integer();
  const std::int64_t last = call.args.next_integer();
  const auto string = call.read<String>(name);
  store::TextBuffer buffer;
  const std::string_view text = string ? string->text(buffer) : "";
  const auto range = StringRange::ordered(first, last, text.size());
  call.reply.bulk(text.substr(range.begin, range.end - range.begin));
}

// What a primary or the AOF says has already been allowed, perhaps under a higher limit.
void check_size(const Call& call, std::size_t size) {
  if (size > call.settings().proto_max_bulk_len && !call.session.is_from_primary_or_aof())
    fail(errors::string_too_long);
}

void setrange(Call& call) {
  const std::string_view name = call.args.next();
  const std::int64_t offset = call.args.next_integer();
  const std::string_view text = call.args.next();
  if (offset < 0) return call.fail_on_return("ERR offset is out of range");
  auto string = call.write<String>(name);
  if (call.has_failed()) return;
  if (!text.empty()) {
    const std::size_t end = static_cast<std::size_t>(offset) + text.size();
    check_size(call, end);
    copy_bytes(string.create().edit(end - text.size(), end).data() + offset, text);
    string.changed(events::setrange);
  }
  reply_with_size(call, string);
}

void append(Call& call) {
  auto string = call.write<String>(call.args.next());
  const std::string_view text = call.args.next();
  if (call.has_failed()) return;
  if (string) {
    const std::size_t size = string->size();
    check_size(call, size + text.size());
    copy_bytes(string->splice(size, 0, text.size()), text);
  } else {
    string.put_string(text);
  }
  string.changed(events::append);
  reply_with_size(call, string);
}

// What SET and DELEX do with their key, and so the rights that they need, depends on their options.
bool has_comparison(Arguments options) {
  return std::ranges::any_of(options, [](std::string_view word) {
    return is_keyword(word, "ifeq") || is_keyword(word, "ifne") || is_keyword(word, "ifdeq") ||
           is_keyword(word, "ifdne");
  });
}

std::vector<KeyPosition> key_of_set(Arguments arguments) {
  const Arguments options = arguments.subspan(3);
  if (std::ranges::any_of(options, [](std::string_view word) { return is_keyword(word, "get"); })) {
    return {{1, KeyUse::rw_access_update}};
  }
  return {{1, has_comparison(options) ? KeyUse::rw_update : KeyUse::ow_update}};
}

std::vector<KeyPosition> key_of_delex(Arguments arguments) {
  return {{1, has_comparison(arguments.subspan(2)) ? KeyUse::rw_remove : KeyUse::rm_remove}};
}

void add_reading_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::string, AclCategory::string,
            {
                {.name = "get",
                 .run = get,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key",
                 .summary = "Returns a string."},
                {.name = "mget",
                 .run = mget,
                 .arity = -2,
                 .flags = readonly | fast,
                 .keys = {keys_from(1, ro_access)},
                 .syntax = "key [key ...]",
                 .summary = "Returns several strings.",
                 .tips = "request_policy:multi_shard"},
                {.name = "getdel",
                 .run = getdel,
                 .arity = 2,
                 .flags = write | fast,
                 .keys = {first_key(rw_access_remove)},
                 .syntax = "key",
                 .summary = "Returns a string and removes its key."},
                {.name = "getex",
                 .run = getex,
                 .arity = -2,
                 .flags = write | fast,
                 .keys = {first_key(rw_access_update)},
                 .syntax = "key [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT "
                           "unix-time-milliseconds | PERSIST]",
                 .summary = "Returns a string and changes when it expires."},
                {.name = "digest",
                 .run = digest,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key",
                 .summary = "Returns a string's XXH3 hash, in hexadecimal."},
                {.name = "strlen",
                 .run = strlen,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(ro)},
                 .syntax = "key",
                 .summary = "Counts a string's bytes."},
                {.name = "getrange",
                 .run = getrange,
                 .arity = 4,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key start end",
                 .summary = "Returns a part of a string."},
                {.name = "substr",
                 .run = getrange,
                 .arity = 4,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key start end",
                 .summary = "An old name of GETRANGE."},
            });
}

}  // namespace

void add_string_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  constexpr std::string_view sharded = "request_policy:multi_shard response_policy:all_succeeded";
  add_reading_commands(table);
  table.add(
      Group::string, AclCategory::string,
      {
          {.name = "set",
           .run = set,
           .arity = -3,
           .flags = write | denyoom,
           .keys = {first_key(rw_access_update | variable_flags)},
           .syntax = "key value [NX | XX | IFEQ ifeq-value | IFNE ifne-value | IFDEQ ifdeq-digest | IFDNE "
                     "ifdne-digest] [GET] [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT "
                     "unix-time-milliseconds | KEEPTTL]",
           .summary = "Stores a string under a key, in place of any other value.",
           .find_keys = key_of_set},
          {.name = "setnx",
           .run = msetnx,
           .arity = 3,
           .flags = write | denyoom | fast,
           .keys = {first_key(ow_insert)},
           .syntax = "key value",
           .summary = "Stores a string, unless the key exists."},
          {.name = "setex",
           .run = setex<TimeFormat::ex>,
           .arity = 4,
           .flags = write | denyoom,
           .keys = {first_key(ow_update)},
           .syntax = "key seconds value",
           .summary = "Stores a string for some seconds."},
          {.name = "psetex",
           .run = setex<TimeFormat::px>,
           .arity = 4,
           .flags = write | denyoom,
           .keys = {first_key(ow_update)},
           .syntax = "key milliseconds value",
           .summary = "Stores a string for some milliseconds."},
          {.name = "getset",
           .run = getset,
           .arity = 3,
           .flags = write | denyoom | fast,
           .keys = {first_key(rw_access_update)},
           .syntax = "key value",
           .summary = "Stores a string and returns the old one."},
          {.name = "mset",
           .run = mset,
           .arity = -3,
           .flags = write | denyoom,
           .keys = {keys_from(1, ow_update, -1, 2)},
           .syntax = "key value [key value ...]",
           .summary = "Stores several strings.",
           .tips = sharded},
          {.name = "msetnx",
           .run = msetnx,
           .arity = -3,
           .flags = write | denyoom,
           .keys = {keys_from(1, ow_insert, -1, 2)},
           .syntax = "key value [key value ...]",
           .summary = "Stores several strings, or none if any of the keys exists."},
          {.name = "msetex",
           .run = msetex,
           .arity = -4,
           .flags = write | denyoom,
           .keys = {counted_keys(1, ow_update, 2)},
           .syntax = "numkeys key value [key value ...] [NX | XX] [EX seconds | PX milliseconds | EXAT "
                     "unix-time-seconds | PXAT unix-time-milliseconds | KEEPTTL]",
           .summary = "Stores several strings with one expiry time.",
           .tips = sharded},
          {.name = "delex",
           .run = delex,
           .arity = -2,
           .flags = write | fast,
           .keys = {first_key(rw_remove | variable_flags)},
           .syntax = "key [IFEQ ifeq-value | IFNE ifne-value | IFDEQ ifdeq-digest | IFDNE ifdne-digest]",
           .summary = "Removes a key if its string passes a comparison.",
           .find_keys = key_of_delex},
          {.name = "delifeq",
           .run = delifeq,
           .arity = 3,
           .flags = write | fast,
           .keys = {first_key(rm_remove)},
           .syntax = "key value",
           .summary = "Removes a key if its string is this value."},
          {.name = "setrange",
           .run = setrange,
           .arity = 4,
           .flags = write | denyoom,
           .keys = {first_key(rw_update)},
           .syntax = "key offset value",
           .summary = "Overwrites a part of a string, padding it with zeros if need be."},
          {.name = "append",
           .run = append,
           .arity = 3,
           .flags = write | denyoom | fast,
           .keys = {first_key(rw_insert)},
           .syntax = "key value",
           .summary = "Appends bytes to a string."},
      });
}

}  // namespace aerie
