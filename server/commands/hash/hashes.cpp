#include <cmath>
#include <limits>
#include <optional>
#include <string>

#include "server/commands/common/handler.h"
#include "server/commands/common/scanning.h"
#include "server/commands/common/with_random.h"
#include "server/commands/hash/common.h"
#include "server/commands/hash/family.h"
#include "store/containers/sample.h"
#include "store/types/hash/events.h"

namespace aerie {
namespace {

using store::Field;
using store::Hash;

std::int64_t set_pairs(Call& call) {
  const std::string_view key = call.args.next();
  const Arguments pairs = call.args.rest();
  if (pairs.size() % 2 != 0) call.reject_arity();
  if (call.has_failed()) return 0;
  auto hash = write_fields(call, key, pairs, 2);
  if (call.has_failed()) return 0;
  const std::size_t added = hash.create().set_all(pairs);
  if (pairs.size() == 2) {
    hash.changed(events::hset, pairs.first(1));
  } else {
    ChangedFields(call, pairs).announce(hash, events::hset);
  }
  return static_cast<std::int64_t>(added);
}

void hset(Call& call) { call.reply.integer(set_pairs(call)); }

void hmset(Call& call) {
  set_pairs(call);
  call.reply.ok();
}

void hsetnx(Call& call) {
  const std::string_view key = call.args.next();
  const Arguments name = call.args.take(1);
  auto hash = write_fields(call, key, name);
  if (call.has_failed() || (hash && hash->contains(name[0]))) return call.reply.integer(0);
  hash.create().set({name[0], call.args.next()});
  hash.changed(events::hset, name);
  call.reply.integer(1);
}

void hdel(Call& call) {
  const std::string_view key = call.args.next();
  const Arguments names = call.args.rest();
  auto hash = write_fields(call, key, names);
  ChangedFields removed(call);
  for (const std::string_view name : names) {
    if (hash && hash->erase(name)) removed.add(name);
  }
  removed.announce(hash, events::hdel);
  call.reply.integer(removed.count());
}

void hincrby(Call& call) {
  const std::string_view key = call.args.next();
  const Arguments name = call.args.take(1);
  std::int64_t sum = call.args.next_integer();
  auto hash = write_fields(call, key, name);
  if (call.has_failed()) return;
  Digits digits;
  if (const auto old = hash ? hash->get(name[0], digits) : std::nullopt) {
    const std::optional<std::int64_t> number = parse_integer(*old);
    if (!number) return call.fail_on_return("ERR hash value is not an integer");
    if (__builtin_add_overflow(sum, *number, &sum)) return call.fail_on_return(errors::overflow);
  }
  hash.create().set({name[0], digits.print(sum)}, store::OldExpiry::keep);
  hash.changed(events::hincrby, name);
  call.reply.integer(sum);
}

void hincrbyfloat(Call& call) {
  const std::string_view key = call.args.next();
  const Arguments name = call.args.take(1);
  const std::optional<long double> increment = parse_long_double(call.args.next());
  if (!increment) return call.fail_on_return(errors::not_float);
  if (!std::isfinite(*increment)) return call.fail_on_return("ERR value is NaN or Infinity");
  auto hash = write_fields(call, key, name);
  if (call.has_failed()) return;
  Digits digits;
  const std::optional<Field> old = hash ? hash->find(name[0], digits) : std::nullopt;
  long double sum = *increment;
  if (old) {
    const std::optional<long double> number = parse_long_double(old->value);
    if (!number) return call.fail_on_return("ERR hash value is not a float");
    sum += *number;
  }
  if (!std::isfinite(sum)) return call.fail_on_return(errors::not_finite);
  const std::string text = format_long_double(sum);
  const Field field{name[0], text, old ? old->expiry : std::nullopt};
  hash.create().set(field);
  hash.changed(events::hincrbyfloat, name);
  propagate_field(call, key, field);
  call.reply.bulk(text);
}

void reply_with_value(Call& call, const Read<Hash>& hash, std::string_view name) {
  Digits digits;
  call.reply.bulk_or_null(hash ? hash->get(name, digits) : std::nullopt);
}

void hget(Call& call) {
  const auto hash = call.read<Hash>(call.args.next());
  reply_with_value(call, hash, call.args.next());
}

void hmget(Call& call) {
  const auto hash = call.read<Hash>(call.args.next());
  call.reply.array(call.args.remaining());
  for (const std::string_view name : call.args.rest()) reply_with_value(call, hash, name);
}

void hexists(Call& call) {
  const auto hash = call.read<Hash>(call.args.next());
  call.reply.integer(hash && hash->contains(call.args.next()));
}

void hstrlen(Call& call) {
  const auto hash = call.read<Hash>(call.args.next());
  Digits digits;
  call.reply.integer(hash ? std::ssize(hash->get(call.args.next(), digits).value_or("")) : 0);
}

void hlen(Call& call) {
  // Counting more expired fields than this would be a pause. Redis counts none of them out.
  constexpr std::size_t max_expired = 16384;
  const auto hash = call.read<Hash>(call.args.next());
  call.reply.integer(hash ? static_cast<std::int64_t>(hash->size(max_expired)) : 0);
}

void hgetall(Call& call) {
  const auto hash = call.read<Hash>(call.args.next());
  call.reply.map(hash ? hash->size() : 0);
  if (!hash) return;
  hash->for_each([&reply = call.reply](const Field& field) {
    reply.bulk(field.name);
    reply.bulk(field.value);
  });
}

template <std::string_view Field::*Part>
void reply_with_each(Call& call) {
  const auto hash = call.read<Hash>(call.args.next());
  call.reply.array(hash ? hash->size() : 0);
  if (hash) hash->for_each([&](const Field& field) { call.reply.bulk(field.*Part); });
}

void reply_with_sample(Call& call, const Hash& hash, const store::Sample& sample, bool with_values,
                       Random& random) {
  ReplyWriter& reply = call.reply;
  const bool nests = with_values && reply.resp3();
  reply.array(sample.taken_from(hash.size()) * (with_values && !nests ? 2 : 1));
  hash.draw(sample, random, [&](const Field& field) {
    if (nests) reply.array(2);
    reply.bulk(field.name);
    if (with_values) reply.bulk(field.value);
    return !reply.abandoned();
  });
}

void hrandfield(Call& call, Random& random) {
  const std::string_view key = call.args.next();
  if (call.args.done()) {
    const auto hash = call.read<Hash>(key);
    return call.reply.bulk_or_null(hash ? hash->random_name(random) : std::nullopt);
  }
  const auto [count, with_values] = read_sample_size(call.args, "withvalues");
  const auto hash = call.read<Hash>(key);
  if (hash) {
    reply_with_sample(call, *hash, store::Sample(count), with_values, random);
  } else {
    call.reply.array(0);
  }
}

void hscan(Call& call) {
  const std::string_view key = call.args.next();
  const store::Cursor start = to_cursor(call.args.next());
  const auto hash = call.read<Hash>(key);
  if (!hash) return reply_with_empty_scan(call.reply);
  const ScanOptions options = ScanOptions::read(call.args, ScanOptions::Extra::novalues);
  const bool hides_fields = hash->hides_fields();
  reply_with_scan(call.reply, start, options, [&](store::Cursor cursor) {
    // A bucket of expired fields counts too, so that a call never walks a whole hash of them.
    ScanStep step{.visited = hides_fields ? 1U : 0U};
    step.next = hash->scan(cursor, [&](const Field& field) {
      ++step.visited;
      if (!options.matches(field.name)) return;
      call.reply.bulk(field.name);
      if (!options.novalues) call.reply.bulk(field.value);
      step.replied += options.novalues ? 1 : 2;
    });
    return step;
  });
}

// A row's `prefetch` for a command whose third word is a field.
bool prefetch_field(const store::Value& value, Arguments arguments, int round) {
  return value.is_object() ? Hash::prefetch(value, arguments[2], round)
                           : prefetch_packed(value, arguments, round);
}

}  // namespace

void remove_expired_fields(const Call& call, Write<store::Hash>& hash, Arguments words, std::size_t step) {
  std::vector<std::string_view> removed;
  for (std::size_t index = 0; index < words.size(); index += step) {
    Digits digits;
    const auto field = hash->find(words[index], digits);
    if (!field || field->expiry.value_or(call.now()) >= call.now()) continue;
    removed.push_back(words[index]);
    hash->erase(words[index]);
  }
  hash.note_expired_fields(removed);
}

void propagate_field(Call& call, std::string_view key, const Field& field) {
  call.propagate({"HSET", key, field.name, field.value});
  if (field.expiry) call.propagate({"HPEXPIREAT", key, *field.expiry, "FIELDS", "1", field.name});
}

void add_hash_commands(CommandTable& table) {
  using enum CommandFlag;
  constexpr std::string_view any_order = "nondeterministic_output_order";
  table.add(Group::hash, AclCategory::hash,
            {
                {.name = "hset",
                 .run = hset,
                 .arity = -4,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(KeyUse::rw_update)},
                 .syntax = "key field value [field value ...]",
                 .summary = "Sets fields of a hash, and removes their expiry times.",
                 .prefetch = prefetch_field},
                {.name = "hmset",
                 .run = hmset,
                 .arity = -4,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(KeyUse::rw_update)},
                 .syntax = "key field value [field value ...]",
                 .summary = "As HSET, but answers OK.",
                 .prefetch = prefetch_field},
                {.name = "hsetnx",
                 .run = hsetnx,
                 .arity = 4,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(KeyUse::rw_insert)},
                 .syntax = "key field value",
                 .summary = "Sets a field unless the hash has it.",
                 .prefetch = prefetch_field},
                {.name = "hdel",
                 .run = hdel,
                 .arity = -3,
                 .flags = write | fast,
                 .keys = {first_key(KeyUse::rw_remove)},
                 .syntax = "key field [field ...]",
                 .summary = "Removes fields from a hash.",
                 .prefetch = prefetch_field},
                {.name = "hincrby",
                 .run = hincrby,
                 .arity = 4,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(KeyUse::rw_access_update)},
                 .syntax = "key field increment",
                 .summary = "Adds to the integer in a field. A missing field counts as zero.",
                 .prefetch = prefetch_field},
                {.name = "hincrbyfloat",
                 .run = hincrbyfloat,
                 .arity = 4,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(KeyUse::rw_access_update)},
                 .syntax = "key field increment",
                 .summary = "Adds to the floating-point number in a field.",
                 .prefetch = prefetch_field},
                {.name = "hget",
                 .run = hget,
                 .arity = 3,
                 .flags = readonly | fast,
                 .keys = {first_key(KeyUse::ro_access)},
                 .syntax = "key field",
                 .summary = "Returns a field's value.",
                 .prefetch = prefetch_field},
                {.name = "hmget",
                 .run = hmget,
                 .arity = -3,
                 .flags = readonly | fast,
                 .keys = {first_key(KeyUse::ro_access)},
                 .syntax = "key field [field ...]",
                 .summary = "Returns the values of several fields.",
                 .prefetch = prefetch_field},
                {.name = "hexists",
                 .run = hexists,
                 .arity = 3,
                 .flags = readonly | fast,
                 .keys = {first_key(KeyUse::ro)},
                 .syntax = "key field",
                 .summary = "Checks whether a hash has a field.",
                 .prefetch = prefetch_field},
                {.name = "hstrlen",
                 .run = hstrlen,
                 .arity = 3,
                 .flags = readonly | fast,
                 .keys = {first_key(KeyUse::ro)},
                 .syntax = "key field",
                 .summary = "Returns the length of a field's value.",
                 .prefetch = prefetch_field},
                {.name = "hlen",
                 .run = hlen,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(KeyUse::ro)},
                 .syntax = "key",
                 .summary = "Counts the fields of a hash."},
                {.name = "hgetall",
                 .run = hgetall,
                 .arity = 2,
                 .flags = readonly,
                 .keys = {first_key(KeyUse::ro_access)},
                 .syntax = "key",
                 .summary = "Returns all the fields of a hash, with their values.",
                 .tips = any_order,
                 .prefetch = prefetch_packed},
                {.name = "hkeys",
                 .run = reply_with_each<&Field::name>,
                 .arity = 2,
                 .flags = readonly,
                 .keys = {first_key(KeyUse::ro_access)},
                 .syntax = "key",
                 .summary = "Returns the names of all the fields of a hash.",
                 .tips = any_order,
                 .prefetch = prefetch_packed},
                {.name = "hvals",
                 .run = reply_with_each<&Field::value>,
                 .arity = 2,
                 .flags = readonly,
                 .keys = {first_key(KeyUse::ro_access)},
                 .syntax = "key",
                 .summary = "Returns the values of all the fields of a hash.",
                 .tips = any_order,
                 .prefetch = prefetch_packed},
                {.name = "hrandfield",
                 .run = with_random(hrandfield),
                 .arity = -2,
                 .flags = readonly,
                 .keys = {first_key(KeyUse::ro_access)},
                 .syntax = "key [count [WITHVALUES]]",
                 .summary = "Picks fields at random. A negative count allows repeats.",
                 .tips = "nondeterministic_output"},
                {.name = "hscan",
                 .run = hscan,
                 .arity = -3,
                 .flags = readonly,
                 .keys = {first_key(KeyUse::ro_access)},
                 .syntax = "key cursor [MATCH pattern] [COUNT count] [NOVALUES]",
                 .summary = "Iterates over a hash, a few fields at a time.",
                 .tips = "nondeterministic_output"},
            });
}

}  // namespace aerie
