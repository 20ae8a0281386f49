#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "server/commands/common/handler.h"
#include "server/commands/common/scanning.h"
#include "server/commands/common/with_random.h"
#include "server/commands/set/family.h"
#include "store/containers/sample.h"
#include "store/types/set/events.h"
#include "store/types/set/set.h"

namespace aerie {
namespace {

using store::Sample;
using store::Set;

void sadd(Call& call) {
  auto set = call.write<Set>(call.args.next());
  if (call.has_failed()) return;
  const auto added = static_cast<std::int64_t>(set.create().add_all(call.args.rest()));
  if (added > 0) set.changed(events::sadd, added);
  call.reply.integer(added);
}

void srem(Call& call) {
  auto set = call.write<Set>(call.args.next());
  std::int64_t removed = 0;
  if (set) {
    for (const std::string_view member : call.args.rest()) removed += set->erase(member) ? 1 : 0;
  }
  if (removed > 0) set.changed(events::srem, removed);
  call.reply.integer(removed);
}

void smove(Call& call) {
  auto source = call.write<Set>(call.args.next());
  auto target = call.write(call.args.next());
  const std::string_view member = call.args.next();
  if (!source) return call.reply.integer(0);
  target.require(Set::type);
  const bool is_member = source->contains(member);
  if (is_member && source.key() != target.key()) {
    // Adding first, since that is what can run out of memory.
    auto set = call.write<Set>(target.key());
    const bool is_new = set.create().add(member);
    source->erase(member);
    source.changed(events::srem);
    source.remove_if_empty();
    if (is_new) set.changed(events::sadd);
  }
  call.reply.integer(is_member ? 1 : 0);
}

void scard(Call& call) {
  const auto set = call.read<Set>(call.args.next());
  call.reply.integer(set ? static_cast<std::int64_t>(set->size()) : 0);
}

void sismember(Call& call) {
  const auto set = call.read<Set>(call.args.next());
  call.reply.integer(set && set->contains(call.args.next()) ? 1 : 0);
}

void smismember(Call& call) {
  const auto set = call.read<Set>(call.args.next());
  call.reply.array(call.args.remaining());
  for (const std::string_view member : call.args.rest())
    call.reply.integer(set && set->contains(member) ? 1 : 0);
}

void reply_with_members(ReplyWriter& reply, const Set& set) {
  reply.set(set.size());
  set.for_each([&](std::string_view member) { reply.bulk(member); });
}

void smembers(Call& call) {
  const auto set = call.read<Set>(call.args.next());
  if (set) {
    reply_with_members(call.reply, *set);
  } else {
    call.reply.set(0);
  }
}

void pop_all(Call& call, Write<Set>& set) {
  reply_with_members(call.reply, *set);
  set.changed(events::spop, static_cast<std::int64_t>(set->size()));
  set.erase();
  set.changed(events::del, 0);
  call.propagate({"DEL", set.key()});
}

// In batches, which bound the copies that are held and the size of a propagated command.
void pop_some(Call& call, Write<Set>& set, std::int64_t count, Random& random) {
  constexpr std::int64_t batch_size = 1024;
  call.reply.set(static_cast<std::size_t>(count));
  for (std::int64_t left = count; left > 0; left -= batch_size) {
    std::vector<std::string> batch;
    set->draw(Sample(std::min(left, batch_size)), random, [&](std::string_view member) {
      batch.emplace_back(member);
      return true;
    });
    const std::vector<std::string_view> members(batch.begin(), batch.end());
    for (const std::string_view member : members) {
      set->erase(member);
      call.reply.bulk(member);
    }
    call.propagate({"SREM", set.key()}, members);
  }
  set.changed(events::spop, count);
}

void spop(Call& call, Random& random) {
  const std::string_view key = call.args.next();
  if (call.args.done()) {
    auto set = call.write<Set>(key);
    if (!set) return call.reply.null();
    const std::string member = set->pop(random);
    set.changed(events::spop);
    call.propagate({"SREM", key, member});
    return call.reply.bulk(member);
  }
  if (call.args.remaining() > 1) return call.args.reject();
  const std::int64_t count = call.args.next_count();
  auto set = call.write<Set>(key);
  if (!set || count == 0) return call.reply.set(0);
  if (static_cast<std::size_t>(count) >= set->size()) {
    pop_all(call, set);
  } else {
    pop_some(call, set, count, random);
  }
}

void srandmember(Call& call, Random& random) {
  constexpr std::int64_t maximum = std::numeric_limits<std::int64_t>::max();
  const std::string_view key = call.args.next();
  if (call.args.remaining() > 1) return call.args.reject();
  const bool has_count = !call.args.done();
  const Sample sample(has_count ? call.args.next_integer(-maximum, maximum) : 1);
  const auto set = call.read<Set>(key);
  if (!set && has_count) return call.reply.array(0);
  if (!set) return call.reply.null();
  if (has_count) call.reply.array(sample.taken_from(set->size()));
  set->draw(sample, random, [&](std::string_view member) {
    call.reply.bulk(member);
    return !call.reply.abandoned();
  });
}

void sscan(Call& call) {
  const std::string_view key = call.args.next();
  const store::Cursor start = to_cursor(call.args.next());
  const auto set = call.read<Set>(key);
  if (!set) return reply_with_empty_scan(call.reply);
  const ScanOptions options = ScanOptions::read(call.args);
  reply_with_scan(call.reply, start, options, [&](store::Cursor cursor) {
    ScanStep step;
    step.next = set->scan(cursor, [&](std::string_view member) {
      ++step.visited;
      if (!options.matches(member)) return;
      call.reply.bulk(member);
      ++step.replied;
    });
    return step;
  });
}

bool prefetch_member(const store::Value& value, Arguments arguments, int round) {
  return value.is_object() ? Set::prefetch(value, arguments[2], round)
                           : prefetch_packed(value, arguments, round);
}

}  // namespace

void add_set_commands(CommandTable& table) {
  using enum CommandFlag;
  table.add(Group::set, AclCategory::set,
            {
                {.name = "sadd",
                 .run = sadd,
                 .arity = -3,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(KeyUse::rw_insert)},
                 .syntax = "key member [member ...]",
                 .summary = "Adds members to a set.",
                 .prefetch = prefetch_member},
                {.name = "srem",
                 .run = srem,
                 .arity = -3,
                 .flags = write | fast,
                 .keys = {first_key(KeyUse::rw_remove)},
                 .syntax = "key member [member ...]",
                 .summary = "Removes members from a set.",
                 .prefetch = prefetch_member},
                {.name = "smove",
                 .run = smove,
                 .arity = 4,
                 .flags = write | fast,
                 .keys = {first_key(KeyUse::rw_access_remove), key_at(2, KeyUse::rw_insert)},
                 .syntax = "source destination member",
                 .summary = "Moves a member from one set to another."},
                {.name = "scard",
                 .run = scard,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(KeyUse::ro)},
                 .syntax = "key",
                 .summary = "Counts the members of a set."},
                {.name = "sismember",
                 .run = sismember,
                 .arity = 3,
                 .flags = readonly | fast,
                 .keys = {first_key(KeyUse::ro)},
                 .syntax = "key member",
                 .summary = "Checks whether a set has a member.",
                 .prefetch = prefetch_member},
                {.name = "smismember",
                 .run = smismember,
                 .arity = -3,
                 .flags = readonly | fast,
                 .keys = {first_key(KeyUse::ro_access)},
                 .syntax = "key member [member ...]",
                 .summary = "Checks which of several members a set has.",
                 .prefetch = prefetch_member},
                {.name = "smembers",
                 .run = smembers,
                 .arity = 2,
                 .flags = readonly,
                 .keys = {first_key(KeyUse::ro_access)},
                 .syntax = "key",
                 .summary = "Returns all the members of a set.",
                 .tips = "nondeterministic_output_order",
                 .prefetch = prefetch_packed},
                {.name = "spop",
                 .run = with_random(spop),
                 .arity = -2,
                 .flags = write | fast,
                 .keys = {first_key(KeyUse::rw_access_remove)},
                 .syntax = "key [count]",
                 .summary = "Removes random members from a set, and returns them.",
                 .tips = "nondeterministic_output",
                 .prefetch = prefetch_packed},
                {.name = "srandmember",
                 .run = with_random(srandmember),
                 .arity = -2,
                 .flags = readonly,
                 .keys = {first_key(KeyUse::ro_access)},
                 .syntax = "key [count]",
                 .summary = "Picks members at random. A negative count allows repeats.",
                 .tips = "nondeterministic_output",
                 .prefetch = prefetch_packed},
                {.name = "sscan",
                 .run = sscan,
                 .arity = -3,
                 .flags = readonly,
                 .keys = {first_key(KeyUse::ro_access)},
                 .syntax = "key cursor [MATCH pattern] [COUNT count]",
                 .summary = "Iterates over a set, a few members at a time.",
                 .tips = "nondeterministic_output"},
            });
}

}  // namespace aerie
