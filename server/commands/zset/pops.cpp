// The commands that take members from the ends of a sorted set, and their blocking forms.
#include <algorithm>
#include <chrono>
#include <cstdint>

#include "server/commands/common/handler.h"
#include "server/commands/common/multi_pop.h"
#include "server/commands/zset/common.h"
#include "server/commands/zset/family.h"
#include "store/types/zset/events.h"

namespace aerie {
namespace {

using store::Scored;
using store::SortedSet;
using Timeout = std::chrono::milliseconds;

enum class Side : std::uint8_t { min, max };

constexpr std::string_view pop_command(Side side) { return side == Side::min ? "ZPOPMIN" : "ZPOPMAX"; }

Side read_side(ArgumentReader& args) {
  if (args.accept("MIN")) return Side::min;
  if (!args.accept("MAX")) args.reject_next();
  return Side::max;
}

std::size_t available(Write<SortedSet>& set, std::int64_t wanted) {
  return set ? std::min(set->size(), static_cast<std::size_t>(wanted)) : 0;
}

// Shows `count` members to `visit`, and then removes them.
template <class Visit>
void pop(Write<SortedSet>& set, Side side, std::size_t count, Visit visit) {
  if (count == 0) return;
  const store::Ranks ranks{side == Side::min ? 0 : set->size() - count, count};
  set->for_each(ranks, side == Side::max, visit);
  set->erase(ranks);
  set.changed(side == Side::min ? events::zpopmin : events::zpopmax, static_cast<std::int64_t>(count));
}

void reply_with_item(ReplyWriter& reply, const Scored& item) {
  reply.bulk(item.member);
  reply.real(item.score);
}

template <Side side>
void zpop(Call& call) {
  const std::string_view key = call.args.next();
  if (call.args.remaining() > 1) return call.args.reject();
  const bool has_count = !call.args.done();
  const std::int64_t wanted = has_count ? call.args.next_count() : 1;
  auto set = call.write<SortedSet>(key);
  const std::size_t count = available(set, wanted);
  if (has_count) return pop(set, side, count, ScoredArray(call.reply, count, true));
  call.reply.array(2 * count);
  pop(set, side, count, [&](const Scored& item) { reply_with_item(call.reply, item); });
}

// False, with no reply, if none of the keys exists.
bool try_multi_pop(Call& call, const MultiPop<Side>& request) {
  for (const std::string_view key : request.keys) {
    auto set = call.write<SortedSet>(key);
    if (!set) continue;
    const std::size_t count = available(set, request.count);
    call.reply.array(2);
    call.reply.bulk(key);
    call.reply.array(count);
    pop(set, request.side, count, [&](const Scored& item) {
      call.reply.array(2);
      reply_with_item(call.reply, item);
    });
    call.propagate({pop_command(request.side), key, static_cast<std::int64_t>(count)});
    return true;
  }
  return false;
}

void wait_for_members(Call& call, Arguments keys, Timeout timeout) {
  if (!call.can_block()) return call.reply.null_array();
  call.block({.keys = keys, .type = SortedSet::type, .timeout = timeout});
}

void zmpop(Call& call) {
  if (!try_multi_pop(call, MultiPop(call.args, read_side))) call.reply.null_array();
}

void bzmpop(Call& call) {
  const std::string_view seconds = call.args.next();
  const MultiPop request(call.args, read_side);
  const Timeout timeout = timeout_in_seconds(seconds, call.now());
  if (!try_multi_pop(call, request)) wait_for_members(call, request.keys, timeout);
}

template <Side side>
void bzpop(Call& call) {
  const Arguments keys = call.args.take(call.args.remaining() - 1);
  const Timeout timeout = timeout_in_seconds(call.args.next(), call.now());
  for (const std::string_view key : keys) {
    auto set = call.write<SortedSet>(key);
    if (!set) continue;
    call.reply.array(3);
    call.reply.bulk(key);
    pop(set, side, 1, [&](const Scored& item) { reply_with_item(call.reply, item); });
    return call.propagate({pop_command(side), key});
  }
  wait_for_members(call, keys, timeout);
}

}  // namespace

void add_sorted_set_pop_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::sorted_set, AclCategory::sortedset,
            {
                {.name = "zpopmin",
                 .run = zpop<Side::min>,
                 .arity = -2,
                 .flags = write | fast,
                 .keys = {first_key(rw_access_remove)},
                 .syntax = "key [count]",
                 .summary = "Pops the members with the lowest scores.",
                 .prefetch = prefetch_packed},
                {.name = "zpopmax",
                 .run = zpop<Side::max>,
                 .arity = -2,
                 .flags = write | fast,
                 .keys = {first_key(rw_access_remove)},
                 .syntax = "key [count]",
                 .summary = "Pops the members with the highest scores.",
                 .prefetch = prefetch_packed},
                {.name = "zmpop",
                 .run = zmpop,
                 .arity = -4,
                 .flags = write,
                 .keys = {counted_keys(1, rw_access_remove)},
                 .syntax = "numkeys key [key ...] <MIN | MAX> [COUNT count]",
                 .summary = "Pops members from the first of the sorted sets that has any."},
                {.name = "bzpopmin",
                 .run = bzpop<Side::min>,
                 .arity = -3,
                 .flags = write | blocking | fast,
                 .keys = {keys_from(1, rw_access_remove, -2)},
                 .syntax = "key [key ...] timeout",
                 .summary = "Pops the lowest member of the first sorted set that has one, or waits for it."},
                {.name = "bzpopmax",
                 .run = bzpop<Side::max>,
                 .arity = -3,
                 .flags = write | blocking | fast,
                 .keys = {keys_from(1, rw_access_remove, -2)},
                 .syntax = "key [key ...] timeout",
                 .summary = "Pops the highest member of the first sorted set that has one, or waits for it."},
                {.name = "bzmpop",
                 .run = bzmpop,
                 .arity = -5,
                 .flags = write | blocking,
                 .keys = {counted_keys(2, rw_access_remove)},
                 .syntax = "timeout numkeys key [key ...] <MIN | MAX> [COUNT count]",
                 .summary = "As ZMPOP, but waits if all the sorted sets are empty."},
            });
}

}  // namespace aerie
